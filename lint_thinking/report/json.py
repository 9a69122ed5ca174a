"""One JSON array of findings."""

from __future__ import annotations

from dataclasses import asdict

from lint_thinking.project.run_result import RunResult
from lint_thinking.report.escaping import json_text


def render(result: RunResult) -> str:
    return json_text([asdict(finding, dict_factory=_fields) for finding in result.findings])


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    return {name: value for name, value in pairs if (name, value) != ("cell", None)}
