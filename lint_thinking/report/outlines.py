"""`--map`: what was understood of each conversation, for people and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from lint_thinking.facts.outline import Build, NamedPlace, Outline
from lint_thinking.findings import Location, Related
from lint_thinking.project.run_result import RunResult, SourceRoot
from lint_thinking.report.escaping import json_text, plain

#: Of the guesses and stops of one conversation, unless all are asked for.
_MOST_LISTED = 8
_LABEL_WIDTH = 10
_Row = dict[str, Any]


def as_json(result: RunResult) -> str:
    return json_text(_data(result))


def as_text(result: RunResult, verbose: bool) -> str:
    data = _data(result)
    sections = [
        [f"Conversation {number}", *_conversation_lines(conversation, verbose)]
        for number, conversation in enumerate(data["conversations"], 1)
    ]
    if lone := data["requests_without_conversation"]:
        sections.append(["Requests with no conversation", *(f"  {_said(row)}" for row in lone)])
    if not sections:
        sections.append(["No request was found."])
    if not data["conversations"]:
        sections.append(
            [
                "To teach the analysis, name the function that sends a request in `wrappers`,",
                "and the list that keeps the messages in `histories`.",
            ]
        )
    return "\n".join("".join(f"{plain(line)}\n" for line in lines) for lines in sections)


def _data(result: RunResult) -> dict[str, Any]:
    return {
        "conversations": [_conversation(outline, origin) for outline, origin in result.outlines],
        "requests_without_conversation": [
            _note(request, origin) for request, origin in result.lone_requests
        ],
        "bounds": list(dict.fromkeys(result.bounds)),
    }


def _conversation(outline: Outline, origin: SourceRoot) -> _Row:
    def notes(related: Iterable[Related]) -> list[_Row]:
        return [_note(each, origin) for each in related]

    def named(place: NamedPlace) -> _Row:
        return {**_place(place.at, origin), "name": place.name or None}

    def built(builds: Iterable[Build]) -> list[_Row]:
        return [{**named(build.place), "cadence": build.cadence} for build in builds]

    return {
        "history": [named(home) for home in outline.homes],
        "requests": [_place(at, origin) for at in outline.requests],
        "replays_thinking": outline.replays_thinking,
        "replay_evidence": notes(outline.replay_evidence),
        "system": built(outline.system),
        "tools": built(outline.tools),
        "guesses": notes(outline.guesses),
        "stops": notes(outline.stops),
    }


def _note(related: Related, origin: SourceRoot) -> _Row:
    return {key: value for key, value in asdict(origin.place(related)).items() if value is not None}


def _place(at: Location, origin: SourceRoot) -> _Row:
    row = _note(Related(at, ""), origin)
    del row["message"]
    return row


def _conversation_lines(conversation: _Row, verbose: bool) -> Iterator[str]:
    def said(key: str, most: int | None = None) -> list[str]:
        lines = list(dict.fromkeys(map(_said, conversation[key])))
        if most is None or verbose or len(lines) <= most + 1:
            return lines
        return [*lines[:most], f"and {len(lines) - most:,} more; --verbose lists them"]

    verdict = "replayed" if conversation["replays_thinking"] else "not shown to be replayed"
    fields = {
        "history": said("history", _MOST_LISTED) or ["kept by callers outside the project"],
        "requests": said("requests"),
        "thinking": [verdict, *said("replay_evidence", _MOST_LISTED)],
        "system": said("system", _MOST_LISTED) or ["none found"],
        "tools": said("tools", _MOST_LISTED) or ["none found"],
        "guessed": said("guesses", _MOST_LISTED),
        "stopped": said("stops", _MOST_LISTED),
    }
    for label, lines in fields.items():
        for number, line in enumerate(lines):
            yield f"  {'' if number else label:{_LABEL_WIDTH}}{line}"


def _said(row: _Row) -> str:
    cell = f"cell {row['cell']}:" if "cell" in row else ""
    cadence = f"built {row['cadence']}" if "cadence" in row else None
    words = ", ".join(filter(None, (row.get("name"), cadence, row.get("message"))))
    return f"{row['path']}:{cell}{row['line']}  {words}".rstrip()
