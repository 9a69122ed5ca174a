"""`domains/blocks/showing.py` finds the code that this rule reports."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.api import links
from lint_thinking.checks import Rule
from lint_thinking.checks._replies import (
    can_think,
    handling_problem,
    handlings,
    severity_among,
)
from lint_thinking.checks._request_fixes import editor_of, fix_of
from lint_thinking.facts import Facts
from lint_thinking.facts.request import Marker, Request
from lint_thinking.findings import Fix, Problem


def _omits_text(request: Request, never_sets_display: bool) -> bool:
    displays = {choice.value for choice in request.choices("thinking.display")}
    if never_sets_display:
        displays = displays - {Marker.UNKNOWN} or {Marker.ABSENT}
    if any(choice.value == "between_tools" for choice in request.choices("thinking.type")):
        return False
    by_default = (
        request.model.default_display == "omitted" if request.model else not request.model_id
    )
    return can_think(request) and displays <= {"omitted", *([Marker.ABSENT] if by_default else [])}


def _summarizing(facts: Facts, affected: list[Request], read_in: str) -> Fix | None:
    """Only if every request that the edit reaches has the fault."""
    request = affected[0]
    given, *other = request.choices("thinking")
    display, kind = request.choices("thinking.display")[0], request.choices("thinking.type")[0]
    alike = [each for each in facts.requests if each.at == request.at]
    edit = None
    if display.known:
        editor = editor_of(facts, display, affected.__contains__)
        edit = editor.as_string("summarized") if editor else None
    elif kind.value in ("adaptive", "enabled") and display.value is Marker.ABSENT:
        editor = editor_of(facts, kind, affected.__contains__)
        edit = editor.with_entry("display", "summarized") if editor else None
    elif given.value is Marker.ABSENT and all(r.pinned and r in affected for r in alike):
        code = '{"type": "adaptive", "display": "summarized"}'
        edit = request.editor.with_keyword("thinking", code) if request.editor else None
    is_local = edit and not other and edit.at.path == read_in
    return fix_of("ask for `summarized` display", [edit], safe=False) if is_local else None


def check(facts: Facts) -> Iterator[Problem]:
    for handling in handlings(facts, "thinking shown"):
        affected = [r for r in handling.requests if _omits_text(r, handling.never_sets_display)]
        one_call = len({request.at for request in handling.requests}) == 1
        if affected:
            fix = _summarizing(facts, affected, handling.at.path) if one_call else None
            outcome = "`display` is `omitted` on this request, so the text is always empty"
            severity = severity_among(affected)
            yield handling_problem(replace(handling, fix=fix), outcome, severity)


RULE = Rule(
    code="THK208",
    name="omitted-thinking-read",
    summary="Thinking text is shown, but the request leaves it empty.",
    advice='Set `"display": "summarized"` in `thinking`.',
    url=links.thinking("controlling-thinking-display"),
    check=check,
    columns=("default_display",),
)
