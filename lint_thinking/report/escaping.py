"""Keeps file names and source text from acting as commands wherever we write them."""

from __future__ import annotations

import json
import re

# Control characters, line separators, direction overrides, and bytes of a name that is not text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[!#$&*:<>@\[\\\]_`|~]|(?<=www)\.")


def plain(text: str) -> str:
    """One line that neither a terminal nor a CI runner takes for a command."""
    return no_command(_UNPRINTABLE.sub(visible, text))


def visible(character: re.Match[str]) -> str:
    return character.group().encode("unicode_escape").decode()


def no_command(line: str) -> str:
    """GitHub's runner obeys `::` at the start of a line and `##[` anywhere in it."""
    return re.sub(r"^(\s*):(?=:)", r"\1\\:", line.replace("##[", "##\\["))


def markdown(text: str) -> str:
    """Character references show as themselves, where a backslash would not stop an autolink."""
    return _MARKDOWN.sub(lambda mark: f"&#{ord(mark.group())};", _UNPRINTABLE.sub(visible, text))


def json_text(value: object) -> str:
    """ASCII only, so no control character passes."""
    return json.dumps(value, indent=2).replace("##[", "#\\u0023[") + "\n"
