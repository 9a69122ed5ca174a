"""Fixes to a request's fields. One place can feed many requests, so a fix must suit them all."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

from lint_thinking.checks._requests import refuses
from lint_thinking.facts import Facts
from lint_thinking.facts.request import Choice, Marker, Request
from lint_thinking.findings import Fix, Location, Replacement


def adaptive_fixes(facts: Facts) -> dict[Location, Fix]:
    """By the place of a `thinking.type`, the edit that turns manual thinking into adaptive."""
    edits: dict[Location, set[tuple[Replacement, ...] | None]] = defaultdict(set)
    types_of_budget: dict[Location, set[Location]] = defaultdict(set)
    for request in facts.requests:
        for kind, budget in request.together("thinking.type", "thinking.budget_tokens"):
            if kind.value is not Marker.ABSENT:
                edits[kind.at].add(_to_adaptive(request, kind, budget))
                if budget.removal:
                    types_of_budget[budget.removal.at].add(kind.at)
    fixes = {}
    for at, (edit, *others) in edits.items():
        if edit and not others and all(types_of_budget[e.at] == {at} for e in edit[1:]):
            fixes[at] = Fix("Use adaptive thinking", False, edit)
    return fixes


def _to_adaptive(request: Request, kind: Choice, budget: Choice) -> tuple[Replacement, ...] | None:
    if kind.value != "enabled" or not kind.written:
        return None
    if refuses(request.model, Choice("adaptive", kind.at)):
        return None
    quote = "'" if kind.written.text.startswith("'") else '"'
    retyped = Replacement(kind.written.at, f"{quote}adaptive{quote}")
    if budget.value is Marker.ABSENT:
        return (retyped,)
    if budget.removal and budget.removal.at.path == retyped.at.path:
        return (retyped, budget.removal)
    return None


def remove(choice: Choice, name: str, *, safe: bool) -> Fix | None:
    return Fix(f"Remove {name}", safe, (choice.removal,)) if choice.removal else None


def add_betas(request: Request, sent: Choice, missing: Sequence[str]) -> Fix | None:
    edit = _into_list(sent.written, missing) if sent.known else _as_keyword(request, missing)
    return Fix(f"Send {' and '.join(missing)}", True, (edit,)) if edit else None


def _into_list(written: Replacement | None, missing: Sequence[str]) -> Replacement | None:
    opening = re.match(r"""\[(\s*)(?=(["'\]]))""", written.text) if written else None
    if not written or not opening:
        return None
    gap, first = opening.groups()
    quote = "'" if first == "'" else '"'
    separator = "," + (gap or " ")
    items = separator.join(f"{quote}{beta}{quote}" for beta in missing)
    rest = written.text[opening.end() :]
    return Replacement(written.at, f"[{gap}{items}{'' if first == ']' else separator}{rest}")


def _as_keyword(request: Request, missing: Sequence[str]) -> Replacement | None:
    if request.route != "sdk" or not request.call or not request.next_keyword:
        return None
    # A second `betas=` or `extra_headers=` would clash with, or replace, what other runs send.
    others = any(choice.value is not Marker.ABSENT for choice in request.choices("betas"))
    if others or re.search(r"\*\*|\b(betas|extra_headers)\s*=", request.call.text):
        return None
    if request.beta_method:
        keyword = "betas=[" + ", ".join(f'"{beta}"' for beta in missing) + "]"
    else:
        keyword = f'extra_headers={{"anthropic-beta": "{",".join(missing)}"}}'
    return Replacement(request.next_keyword, f", {keyword}")


def stream_instead(request: Request) -> Fix | None:
    """Turn `reply = client.messages.create(...)` into a stream's final message."""
    call, statement = request.call, request.statement
    if request.method != "create" or not call or not statement:
        return None
    method = re.match(r"([\w.()]*\bmessages)\.create\(", call.text)
    # `stream()` has no `stream` keyword, and a response wrapper has no `stream()`.
    if not method or re.search(r"\bwith_\w+_response\b|\bstream\s*=", call.text):
        return None
    if any(choice.known for choice in request.choices("stream")):
        return None
    head = re.fullmatch(r"([ \t]*)(.*)" + re.escape(call.text), statement.text)
    if not head:
        return None
    indent, target = head.groups()
    opener = f"{'async ' if request.awaited else ''}with {method[1]}.stream("
    inner = indent + ("\t" if "\t" in indent else "    ")
    text = (
        f"{indent}{opener}{call.text[method.end() :]} as reply_stream:\n"
        f"{inner}{target}reply_stream.get_final_message()"
    )
    return Fix("Stream, and take the final message", False, (Replacement(statement.at, text),))
