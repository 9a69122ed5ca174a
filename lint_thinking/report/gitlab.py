"""GitLab's Code Quality report."""

from __future__ import annotations

from lint_thinking.project.run_result import Item, RunResult
from lint_thinking.report.escaping import json_text
from lint_thinking.report.places import fingerprints, hosted_message, hosted_path


def render(result: RunResult) -> str:
    return json_text(list(map(_issue, result.items, fingerprints(result.items))))


def _issue(item: Item, fingerprint: str) -> dict[str, object]:
    finding = item.finding
    begin, end = (1, 1) if finding.cell else (finding.line, finding.end_line)
    return {
        "description": f"{finding.code} {hosted_message(finding)} {finding.url}",
        "check_name": finding.code,
        "fingerprint": fingerprint,
        "severity": "major" if finding.severity == "error" else "minor",
        "location": {"path": hosted_path(item, finding), "lines": {"begin": begin, "end": end}},
    }
