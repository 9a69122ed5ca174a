"""SARIF 2.1.0, in the shape that GitHub code scanning reads."""

from __future__ import annotations

import os
import re
from typing import Any
from urllib.parse import quote

from lint_thinking import __version__
from lint_thinking.checks import Rule, all_rules
from lint_thinking.findings import Edit, Finding, RelatedPlace
from lint_thinking.project.run_result import Item, RunResult
from lint_thinking.report.escaping import json_text
from lint_thinking.report.places import fingerprints, hosted_message, hosted_path, line_of
from lint_thinking.report.reference import rule_page

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)

Json = dict[str, Any]


def render(result: RunResult) -> str:
    driver = {
        "name": "lint-thinking",
        "version": __version__,
        "rules": [_rule(rule) for rule in all_rules().values()],
    }
    invocation = {
        "executionSuccessful": not result.failures,
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(str(failure))} for failure in result.failures
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, result.items, fingerprints(result.items))),
    }
    return json_text({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _rule(rule: Rule) -> Json:
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": f"{rule.summary} {rule.advice}"},
        "helpUri": rule.url,
        "help": {"text": f"{rule.advice} {rule.url}", "markdown": rule_page(rule)},
        "defaultConfiguration": {"enabled": not rule.opt_in},
        "properties": {"tags": ["correctness"]},
    }


def _result(item: Item, fingerprint: str) -> Json:
    finding = item.finding
    message = _message(hosted_message(finding))
    related = []
    for number, place in enumerate(finding.related, 1):
        # A related location is only shown if the message links to it.
        message["text"] += f"\n[{_message(place.message)['text']}]({number})"
        note = f"{line_of(place)}: {place.message}" if place.cell else place.message
        related.append({"id": number, **_location(item, place), "message": _message(note)})
    result = {
        "ruleId": finding.code,
        "ruleIndex": list(all_rules()).index(finding.code),
        "level": finding.severity,
        "message": message,
        "locations": [_location(item, finding)],
        "relatedLocations": related,
        # GitHub's upload action fills in `primaryLocationLineHash` and warns about any other value.
        "partialFingerprints": {"lintThinking/v1": fingerprint},
    }
    if finding.fix:
        replacements = [
            {"deletedRegion": _region(edit), "insertedContent": {"text": edit.text}}
            for edit in finding.fix.edits
        ]
        change = {"artifactLocation": _artifact(item, finding), "replacements": replacements}
        result["fixes"] = [
            {
                "description": _message(finding.fix.title),
                "artifactChanges": [change],
                "properties": {"safe": finding.fix.safe},
            }
        ]
    return result


def _message(text: str) -> Json:
    """In SARIF's plain text, square brackets make links and braces make placeholders."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _artifact(item: Item, place: Finding | RelatedPlace) -> Json:
    return {"uri": quote(os.fsencode(hosted_path(item, place)))}


def _location(item: Item, place: Finding | RelatedPlace) -> Json:
    region = {"startLine": 1} if place.cell else _region(place)
    return {"physicalLocation": {"artifactLocation": _artifact(item, place), "region": region}}


def _region(place: Finding | RelatedPlace | Edit) -> Json:
    region = {"startLine": place.line, "startColumn": place.column}
    if not isinstance(place, RelatedPlace):
        region |= {"endLine": place.end_line, "endColumn": place.end_column}
    return region
