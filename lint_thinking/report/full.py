"""Each finding with its source, its related places and the advice."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterator

from click import style

from lint_thinking.checks import all_rules
from lint_thinking.findings import Location
from lint_thinking.project.documents import Document
from lint_thinking.project.run_result import Item, RunResult
from lint_thinking.report.concise import colour
from lint_thinking.report.escaping import no_command, plain
from lint_thinking.report.places import position

_WIDTH = 96
_MOST_LINES = 3
_LONGEST_LINE = 160


def render(result: RunResult) -> str:
    return "".join("\n".join(_block(item)) + "\n\n" for item in result.items)


def _block(item: Item) -> Iterator[str]:
    finding = item.finding
    title = style(f"{finding.code} {finding.name}", fg=colour(finding), bold=True)
    yield f"{style(plain(position(finding) + ':'), bold=True)} {title} ({finding.severity})"
    yield from _wrapped(finding.message)
    yield from _excerpt(item.document, item.problem.at, _MOST_LINES, "^", colour(finding))
    for related, place in zip(item.problem.related, finding.related, strict=True):
        yield "  " + plain(f"{position(place)}: {place.message}")
        yield from _excerpt(item.origin.document(related.at.path), related.at, 1, "-", "cyan")
    advice = item.problem.advice or all_rules()[finding.code].advice
    if advice not in finding.message:
        yield from _wrapped(f"Advice: {advice}")
    if finding.fix:
        flags = "--fix" if finding.fix.safe else "--fix --unsafe-fixes"
        yield from _wrapped(f"Fix ({flags}): {finding.fix.title}")
    yield f"  {finding.url}"


def _wrapped(text: str) -> Iterator[str]:
    lines = textwrap.wrap(plain(text), _WIDTH - 2, break_long_words=False, break_on_hyphens=False)
    return (no_command(f"  {line}") for line in lines)


def _excerpt(document: Document, at: Location, most: int, mark: str, tint: str) -> Iterator[str]:
    if not document.text:
        return
    for number, source in enumerate(document.lines[at.line - 1 : at.end_line][:most], at.line):
        start = at.column - 1 if number == at.line else len(source) - len(source.lstrip())
        end = at.end_column - 1 if number == at.end_line else len(source)
        if len(source) > _LONGEST_LINE:
            cut = max(0, start - _LONGEST_LINE // 4)
            source, start, end = source[cut : cut + _LONGEST_LINE], start - cut, end - cut
        gutter = style(f"{document.place(number)[1]:>6} |", dim=True)
        yield f"{gutter} {_shown(source)}".rstrip()
        if number == at.line:
            indent = _width(_shown(source[:start]))
            marks = mark * max(1, _width(_shown(source[start:end])))
            yield f"{style('       |', dim=True)} {' ' * indent}{style(marks, fg=tint)}"


def _shown(source: str) -> str:
    return plain(source.replace("\t", "    "))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    return len(text) + wide - sum(bool(unicodedata.combining(character)) for character in text)
