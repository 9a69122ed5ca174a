"""Annotations for GitHub Actions, and the full list for the job's summary page."""

from __future__ import annotations

from lint_thinking.project.run_result import Item, RunResult
from lint_thinking.report.escaping import markdown, plain
from lint_thinking.report.places import hosted_path, line_of, position
from lint_thinking.report.summary import tally

_LONGEST_MESSAGE = 4000
#: GitHub refuses a step's summary of more than 1 MiB. This leaves room for other writers.
_MOST_SUMMARY_BYTES = 900_000


def render(result: RunResult) -> str:
    return "".join(_annotation(item) + "\n" for item in _worst_first(result))


def step_summary(result: RunResult) -> str:
    lines = ["### lint-thinking", "", markdown(tally(result)), ""]
    if result.items:
        lines += ["| Severity | Place | Rule | Message |", "|---|---|---|---|"]
    room = _MOST_SUMMARY_BYTES
    for shown, item in enumerate(_worst_first(result)):
        finding = item.finding
        place = line_of(finding).replace(finding.path, hosted_path(item, finding), 1)
        rule = f"[{finding.code} {finding.name}]({finding.url})"
        row = f"| {finding.severity} | {markdown(place)} | {rule} | {markdown(finding.message)} |"
        room -= len(row.encode()) + 1
        if room < 0:
            lines += ["", f"{len(result.items) - shown} more are in the log."]
            break
        lines.append(row)
    return "\n".join(lines) + "\n\n"


def _worst_first(result: RunResult) -> list[Item]:
    """GitHub shows ten annotations of each level."""
    return sorted(result.items, key=lambda item: item.finding.severity != "error")


def _annotation(item: Item) -> str:
    finding = item.finding
    properties: dict[str, object] = {"file": hosted_path(item, finding), "line": 1}
    if not finding.cell:
        properties |= {"line": finding.line, "endLine": finding.end_line}
        if finding.line == finding.end_line:  # GitHub drops the columns otherwise.
            properties |= {"col": finding.column, "endColumn": finding.end_column}
    properties["title"] = f"{finding.code} {finding.name}"
    lines = [f"{position(finding)}: {finding.code} {finding.message}"]
    lines += [f"{position(place)}: {place.message}" for place in finding.related]
    body = "\n".join(map(plain, lines))[: _LONGEST_MESSAGE - len(finding.url)]
    message = _data(f"{body}\n{finding.url}")
    listed = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{finding.severity} {listed}::{message}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return plain(_data(text).replace(":", "%3A").replace(",", "%2C"))
