"""What the checks on a conversation's prefix share: the evidence they need, and the outcome."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.api.enforcement import refusal
from lint_thinking.checks._replies import request_places
from lint_thinking.checks._requests import places_of
from lint_thinking.facts import Facts
from lint_thinking.facts.conversation import Change, Conversation, Kind
from lint_thinking.facts.request import Request
from lint_thinking.findings import Problem, Related, Severity


def changes(facts: Facts, *kinds: Kind) -> Iterator[tuple[Conversation, Change]]:
    for conversation in facts.conversations:
        yield from ((conversation, c) for c in conversation.changes if c.kind in kinds)


def _on_mismatch(request: Request, behavior: str) -> bool:
    chosen = request.choices("thinking.block_binding.prefix_mismatch_behavior")
    return all(choice.value == behavior for choice in chosen)


def drops_blocks(request: Request) -> bool:
    return _on_mismatch(request, "drop_block")


def _checks_prefix(request: Request) -> bool:
    return not request.pinned or request.model is None or request.model.prefix_check is not False


def _outcome(requests: tuple[Request, ...]) -> tuple[Severity, str]:
    if requests and all(map(drops_blocks, requests)):
        return "warning", "`drop_block` then discards the earlier thinking, so reasoning is lost"
    failing = list(filter(_checks_prefix, requests))
    if failing and all(request.recovered_by for request in failing):
        framework = failing[0].recovered_by
        return (
            "warning",
            f"{framework} then retries without the earlier thinking, so reasoning is lost",
        )
    if not requests or failing:
        models = (request.model if request.pinned else None for request in failing)
        is_asked_for = any(_on_mismatch(request, "error") for request in failing)
        return "error", f"replayed thinking no longer matches, so {refusal(models, is_asked_for)}"
    name = requests[0].model.name if requests[0].model else ""
    return "warning", f"the prompt cache restarts on {name}, and newer models can answer 400"


def _missing_evidence(conversation: Conversation) -> str | None:
    if conversation.replays_thinking:
        return None
    if not conversation.requests:
        remedy = ", and `replays-thinking` is not set" if conversation.continues else ""
        return f"it reaches no request{remedy}"
    return "no thinking is replayed" if conversation.continues else "no reply is stored"


def related_places(conversation: Conversation, change: Change) -> tuple[Related, ...]:
    places = [*change.related, *request_places(conversation.requests)]
    if conversation.stored_at:
        places.append(Related(conversation.stored_at, "the reply is stored here"))
    lines = {(place.at.path, place.at.line): place for place in reversed(places)}
    lines.pop((change.at.path, change.at.line), None)
    return tuple(place for place in dict.fromkeys(places) if place in lines.values())


def prefix_problem(conversation: Conversation, change: Change, doubt: str | None = None) -> Problem:
    severity, outcome = _outcome(conversation.requests)
    return Problem(
        change.at,
        f"{change.what}; {outcome}" + (f". {change.advice}" if change.advice else ""),
        related_places(conversation, change),
        severity,
        change.fix,
        _missing_evidence(conversation) or change.doubt or doubt,
        change.cause,
        change.causes,
        places_of(conversation.requests),
        change.advice,
    )


def prefix_problems(
    facts: Facts, *kinds: Kind, without_system_messages: str = ""
) -> Iterator[Problem]:
    """`without_system_messages` is the advice where a model of the conversation takes none."""
    for conversation, change in changes(facts, *kinds):
        problem = prefix_problem(conversation, change)
        models = (request.model for request in conversation.requests if request.model)
        older = next((model for model in models if model.system_messages is False), None)
        if older and without_system_messages and not problem.advice:
            advice = f"{older.name} takes no system message in `messages`. "
            problem = replace(problem, advice=advice + without_system_messages)
        yield problem
