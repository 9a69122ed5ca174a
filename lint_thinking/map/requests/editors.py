"""Builds the edits of `facts/editing.py` from a request's nodes."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import cached_property

from lint_thinking.findings import Location, Replacement
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, State
from lint_thinking.map.requests import spans
from lint_thinking.map.routes.sdk import SdkCall
from lint_thinking.map.uses import looks_at, uses_of
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions

_STREAM = "reply_stream"


@dataclass(eq=False)
class SiteEditor:
    graph: Graph
    site: n.Keyword | n.Pair | n.Assign
    #: The expressions that hold the model's id.
    models: Container[object]

    @cached_property
    def senders(self) -> frozenset[Location] | None:
        uses = uses_of(self.graph, [self.site.value])
        if uses is None or not all(holder in self.site for holder in uses.holders):
            return None
        if any(looks_at(node, path[0]) for node, path in uses.containers if not path[1:]):
            return None
        return frozenset(call.at for call in uses.calls)

    @cached_property
    def is_chosen_by_model(self) -> bool:
        uses = uses_of(self.graph, [self.site.value])
        way = [self.site, *(node for node, _ in uses.containers)] if uses else [self.site]
        tests = [State(test) for node in way for test in conditions(node)]
        cells = backward(self.graph, tests, INGREDIENTS).by_cell
        return any(cell in self.models for cell in cells)

    def as_string(self, text: str) -> Replacement | None:
        value = self.site.value
        return Replacement(value.at, spans.quoted_like(value, text)) if n.string_of(value) else None

    def removed(self) -> Replacement | None:
        at = spans.removal(self.site)
        return Replacement(at, "") if at else None

    def with_strings(self, items: Sequence[str]) -> Replacement | None:
        listed = self.site.value
        if not isinstance(listed, n.List) or not all(map(n.string_of, listed.kids)):
            return None
        first, inside = next(iter(listed.kids), None), listed.start + 1
        gap = listed.tree.text[inside : first.start] if first else ""
        gap = "" if gap.strip() else gap
        strings = f",{gap or ' '}".join(spans.quoted_like(first, item) for item in items)
        rest = ("," if gap else ", ") if first else ""
        return Replacement(listed.tree.locate(inside, inside), gap + strings + rest)

    def with_entry(self, key: str, text: str) -> Replacement | None:
        if not isinstance(self.site, n.Pair):
            return None
        words = (spans.quoted_like(self.site.key, word) for word in (key, text))
        return Replacement(spans.after(self.site), ", " + ": ".join(words))


@dataclass(eq=False)
class SdkCallEditor:
    call: SdkCall

    def with_keyword(
        self, name: str, code: str, *, unless: Sequence[str] = ()
    ) -> Replacement | None:
        site = self.call.site
        if site.name != self.call.method or site.spreads or site.keywords.keys() & {name, *unless}:
            return None
        end = spans.after_last_keyword(site)
        return Replacement(end, f", {name}={code}") if end else None

    def streamed(self) -> Replacement | None:
        site, statement = self.call.site, self.call.site.parent
        is_whole = isinstance(statement, (n.Assign, n.Return, n.Do)) and site is statement.kids[-1]
        lines = spans.own_lines(statement) if is_whole and site.scope.name != "<lambda>" else None
        # `stream()` has no `stream` keyword, and a response wrapper has no `stream()`.
        is_plain = site.name == "create" and n.last_name(site.receiver) == "messages"
        is_wrapped = any(each.name.endswith("_response") for each in site.callee.find(n.Attribute))
        if not lines or not is_plain or is_wrapped or "stream" in site.keywords:
            return None
        if not self._is_finished_here() or site.tree.spells(_STREAM) or not site.receiver:
            return None
        text = site.tree.text
        before, after = text[statement.start : site.callee.start], text[site.callee.end : site.end]
        if site.end != statement.end or before.count("(") != before.count(")"):
            return None  # It stands in brackets.
        indent = text[lines[0] : statement.start]
        inner = indent + ("\t" if "\t" in indent else "    ")
        opener = f"{'async ' * site.awaited}with {site.receiver.text}.stream{after} as {_STREAM}:"
        code = f"{indent}{opener}\n{inner}{before}{_STREAM}.get_final_message()"
        return Replacement(site.tree.locate(*lines), code)

    def _is_finished_here(self) -> bool:
        """An async client's call that is not awaited is a coroutine, for someone else to run."""
        made = [each.name for each in self.call.client or () if "Anthropic" in each.name]
        awaited = self.call.site.awaited
        return bool(made) and all(name.startswith("Async") == awaited for name in made)
