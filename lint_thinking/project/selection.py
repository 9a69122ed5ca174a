"""Which rules are on, and how severe they are."""

from __future__ import annotations

from collections.abc import Iterable

from lint_thinking.checks import all_rules
from lint_thinking.findings import Severity
from lint_thinking.project import globs
from lint_thinking.settings import Settings, did_you_mean


def prefix_of(selector: str) -> str | None:
    """The code prefix that a prefix or a rule's name stands for, if it matches any rule."""
    for code, rule in all_rules().items():
        if selector == rule.name:
            return code
        if selector.startswith("THK") and code.startswith(selector):
            return selector
    return None


def selector_hint(selector: str) -> str:
    if prefix_of(selector.upper()):
        return did_you_mean(selector, [selector.upper()])
    return did_you_mean(selector, [w for r in all_rules().values() for w in (r.code, r.name)])


def is_enabled(code: str, settings: Settings) -> bool:
    """As in flake8: a choice beats a default, the longer prefix wins, and a tie is off."""
    selected = _longest(code, (*(settings.select or ()), *settings.extend_select))
    ignored = _longest(code, (*settings.ignore, *settings.extend_ignore))
    if selected or ignored:
        return len(selected) > len(ignored)
    return settings.select is None and not all_rules()[code].opt_in


def is_enabled_in(code: str, path: str, settings: Settings) -> bool:
    return is_enabled(code, settings) and not any(
        code.startswith(prefixes) and globs.verdict(files, path)
        for files, prefixes in settings.per_file_ignores
    )


def chosen_severity(code: str, settings: Settings) -> Severity | None:
    return settings.severity.get(_longest(code, settings.severity))


def _longest(code: str, prefixes: Iterable[str]) -> str:
    return max(filter(code.startswith, prefixes), key=len, default="")
