"""One line for each finding, in flake8's shape."""

from __future__ import annotations

from click import style

from lint_thinking.findings import Finding
from lint_thinking.project.run_result import RunResult
from lint_thinking.report.escaping import plain
from lint_thinking.report.places import position


def render(result: RunResult) -> str:
    return "".join(f"{headline(finding)} {finding.url}\n" for finding in result.findings)


def headline(finding: Finding) -> str:
    place = style(plain(position(finding) + ":"), bold=True)
    code = style(finding.code, fg=colour(finding), bold=True)
    return f"{place} {code} {plain(finding.message)}"


def colour(finding: Finding) -> str:
    return "red" if finding.severity == "error" else "yellow"
