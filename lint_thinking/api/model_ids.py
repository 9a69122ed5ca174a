"""Reads a model id in any platform's spelling."""

from __future__ import annotations

import re

# A date is never a minor version: in `claude-opus-4-20250514` the digits run on.
_VERSION = r"(?P<major>\d{1,2})(?:[-._](?P<minor>\d{1,2}))?(?![a-z0-9])"
_FAMILY = r"(?P<family>[a-z]+)"
_CLAUDE = r"(?<![a-z])claude"
_SPELLINGS = (
    re.compile(rf"{_CLAUDE}[-_]{_FAMILY}[-_]{_VERSION}"),
    re.compile(rf"{_CLAUDE}[-_]{_VERSION}[-_]{_FAMILY}"),
)
_PREVIEW = re.compile(rf"{_CLAUDE}-{_FAMILY}-preview(?![a-z])")
_OTHER_VENDORS = re.compile(
    r"(?<![a-z])(?:gpt|chatgpt|codex|gemini|gemma|llama|codellama|mistral|mixtral|ministral|"
    r"magistral|codestral|devstral|pixtral|deepseek|qwen|qwq|grok|kimi|moonshot|glm|minimax|"
    r"mimo|doubao|ernie|hunyuan|jamba|nemotron|cohere|sonar)(?![a-z])"
    r"|(?:^|/)(?:o[134](?:-|$)|command-[ar]|phi-?\d)"
    r"|(?:^|[/.])(?:amazon|meta|ai21|writer)\."
)


def canonical_id(spelling: str) -> str | None:
    """The first-party id without a date, or None when no family and version can be read."""
    text = spelling.lower()
    for pattern in _SPELLINGS:
        if found := pattern.search(text):
            return _first_party(found["family"], int(found["major"]), int(found["minor"] or 0))
    preview = _PREVIEW.search(text)
    return preview[0] if preview else None


def display_name(canonical: str) -> str:
    """`claude-opus-5-5` is "Claude Opus 5.5", and `claude-3-opus` is "Claude Opus 3"."""
    parts = canonical.split("-")
    words = [part.title() for part in parts if not part.isdigit()]
    version = ".".join(part for part in parts if part.isdigit()).removesuffix(".0")
    return " ".join([*words, version]).strip()


def names_claude(spelling: str) -> bool:
    return re.search(rf"{_CLAUDE}(?![a-z])", spelling.lower()) is not None


def names_other_vendor(spelling: str) -> bool:
    return not names_claude(spelling) and _OTHER_VENDORS.search(spelling.lower()) is not None


def _first_party(family: str, major: int, minor: int) -> str:
    version = f"{major}-{minor}" if minor or major == 4 else str(major)
    return f"claude-{version}-{family}" if major < 4 else f"claude-{family}-{version}"
