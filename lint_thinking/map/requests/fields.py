"""Evaluates the fields of one call, in the API's own terms."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from lint_thinking.facts.request import Marker
from lint_thinking.flow.evaluation.core import FUEL_FOR_A_LIST, FUEL_FOR_A_QUESTION
from lint_thinking.flow.evaluation.evaluator import Evaluator
from lint_thinking.flow.evaluation.values import (
    ABSENT,
    Occurrence,
    Outcome,
    Value,
    changed,
    merged,
    set_at,
)
from lint_thinking.map.requests import guards, shapes
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.map.routes.call import Slot
from lint_thinking.map.routes.sdk import SdkCall
from lint_thinking.syntax.control import conditions
from lint_thinking.syntax.fields import ANY, ITEM
from lint_thinking.syntax.nodes import Attribute, Const, Keyword, last_name

_SAMPLING = ("temperature", "top_p", "top_k")
_FIELDS = (
    "thinking", "max_tokens", *_SAMPLING, "output_config", "tool_choice", "stream", "thread",
    "context_management", "compaction", "fallback_credit_token", "stop_sequences", "mcp_servers",
    "resumption", "fallbacks", "tools",
)  # fmt: skip
#: The fields whose members are read.
_OBJECTS = frozenset(
    {
        "thinking",
        "thinking.block_binding",
        "output_config",
        "tool_choice",
        "context_management",
        "thread",
    }
)
#: Asked for even when no literal names them, since an unknown mapping may supply them.
_REQUIRED = {"thinking": ("type", "budget_tokens", "display")}
#: With some types of thinking these are refused, whatever their value.
_WRONG_BY_KEY = ("thinking.budget_tokens",)
#: These lead all over the program, and only what is written near the call tells anything.
_FUEL = {
    "tools": FUEL_FOR_A_LIST,
    "tools.deferred": FUEL_FOR_A_LIST * 4,
    "messages": FUEL_FOR_A_LIST * 4,
}
#: The summary names a bound that hides one of these.
_JUDGED = ("thinking", "max_tokens", "tool_choice", *_SAMPLING)
_OMITTED = frozenset({"omit", "Omit", "NOT_GIVEN", "not_given", "NotGiven"})
_SERVER_TOOL = re.compile(r"^(web_search|web_fetch|code_execution|tool_search|advisor)_\w*\d{8}\Z")
_UNKNOWN = Outcome(Marker.UNKNOWN)


def given(ev: Evaluator, slots: Iterable[Slot]) -> Value:
    found = ev.just(ABSENT)
    for node, path in (each for slot in slots for each in slot.expressions()):
        value = ev.evaluate(node)
        if isinstance(node.parent, Keyword) or not path:
            value = set_at(value, node.parent if isinstance(node.parent, Keyword) else node)
        for key in path:
            if key == "anthropic-beta":
                key = next((k for k in ev.keys(value) if str(k).lower() == key), key)
            value = ev.member(changed(value, _without_sentinel), key, Occurrence(node))
        found = ev.overlaid(found, changed(value, _without_sentinel))
    return found


def _without_sentinel(outcome: Outcome) -> Outcome:
    omitted = outcome.kind == "unknown" and last_name(outcome.value.node) in _OMITTED
    return outcome._replace(value=ABSENT) if omitted else outcome


class RequestFields:
    """`values` is keyed as `Request.fields` is, and holds what a `Choice` does."""

    def __init__(self, ev: Evaluator, call: ApiCall) -> None:
        self._ev, self._call, self._at = ev, call, Occurrence(call.site)
        self.values: dict[str, Value] = {}
        self._fuel = FUEL_FOR_A_QUESTION
        repaired = call.repaired(ev.graph) | guards.removed_fields(ev.graph, call.anchor)
        for name in (each for each in _FIELDS if each not in repaired):
            self._add(name, partial(given, ev, call.slots(name)))
        self._add("betas", self._betas)
        self._add("messages", self._turns)
        if server_tools := self._server_tools():
            self.values["tools.server"] = ev.just(server_tools)
        if ev.graph.program.spells("defer_loading"):
            self._add("tools.deferred", self._all_deferred)
        if call.route == "langchain" and call.expressions("effort"):
            self._add("output_config.effort", partial(given, ev, call.slots("effort")))
        if call.streams:
            self.values["stream"] = ev.just(True)
        if isinstance(call, SdkCall) and call.library != "litellm":
            self._add("timeout", partial(self._timeout, call))
            # A function with a beta twin of this call is taken to send betas down that one.
            twins = (
                call.site.scope.body.find(Attribute)
                if "betas" not in call.invocation.keywords
                else []
            )
            has_twin = any(each.name == "beta" for each in twins)
            for name in () if call.params else _SAMPLING if has_twin else ("betas", *_SAMPLING):
                self._add(f"keyword.{name}", partial(self._keyword, name))
        if call.route in ("converse", "litellm", "langchain"):
            self._translate()

    def _add(self, path: str, read: Callable[[], Value]) -> None:
        ev, fuel = self._ev, min(_FUEL.get(path, self._fuel), self._fuel)

        def work() -> tuple[Value, Value, list[str]]:
            value = read()
            if path == "context_management.edits":
                value = shapes.names(ev, value, self._at, "type")
            elif path == "tool_choice":
                value = changed(value, lambda o: _UNKNOWN if guards.is_callers_choice(ev, o) else o)
            elif path == "thinking.budget_tokens":
                value = changed(value, lambda o: _UNKNOWN if _is_unset_option(o) else o)
            keys = (
                [key for key in ev.keys(value) if isinstance(key, str) and key != ANY]
                if path in _OBJECTS
                else []
            )
            plain = shapes.plain(ev, value)
            return value, changed(plain, _as_given) if path in _WRONG_BY_KEY else plain, keys

        def given_up() -> tuple[Value, Value, list[str]]:
            if path not in _FUEL:  # What hides one field mostly hides the others too.
                self._fuel = max(self._fuel // 4, FUEL_FOR_A_LIST)
            if path in _JUDGED:
                ev.graph.exhausted.append(self._call.site)
            return {}, {_UNKNOWN: ev.always}, []

        value, found, keys = ev.bounded(fuel, self._call.site, work, given_up)
        if any(outcome.value is not Marker.ABSENT for outcome in found):
            self.values[path] = found
            known = {o: when for o, when in value.items() if o.value is not Marker.UNKNOWN}
            for key in dict.fromkeys([*_REQUIRED.get(path, ()), *keys]) if known else ():
                self._add(f"{path}.{key}", partial(ev.member, known, key, self._at))

    def _turns(self) -> Value:
        call = self._call
        return shapes.turns(
            self._ev, given(self._ev, call.slots("messages")), call.site, call.system_in_messages
        )

    def _all_deferred(self) -> Value:
        return shapes.all_deferred(self._ev, given(self._ev, self._call.slots("tools")), self._at)

    def _keyword(self, name: str) -> Value:
        """A keyword that a method lacks fails with any value, even `omit`."""
        invocation = self._call.invocation

        def present(outcome: Outcome) -> Outcome:
            is_written = name in invocation.keywords or (outcome.kind == "unknown" and outcome.site)
            is_vague = outcome.kind == "unknown" or outcome.value is ABSENT
            return outcome._replace(value=True) if is_vague and is_written else outcome

        value = given(self._ev, [Slot(invocation.keyed, (name,))])
        return changed(value, present) if name in _SAMPLING else value

    def _timeout(self, call: SdkCall) -> Value:
        def setting(outcome: Outcome) -> Outcome:
            if outcome.value is ABSENT:
                return outcome if call.client else _UNKNOWN
            return outcome._replace(value=True) if outcome.site else outcome

        return changed(given(self._ev, call.slots("timeout")), setting)

    def _betas(self) -> Value:
        ev, call, slots = self._ev, self._call, self._call.beta_slots()
        hidden = slots is None or (isinstance(call, SdkCall) and not call.client)
        found = ev.just(Marker.UNKNOWN if hidden else ABSENT)
        for slot in slots or ():
            found = ev.overlaid(found, shapes.names(ev, given(ev, [slot]), self._at))
        return found

    def _server_tools(self) -> frozenset[str]:
        graph, ends = self._ev.graph, self._call.expressions("tools")
        return frozenset(
            str(node.value)
            for node in (graph.program.strings(_SERVER_TOOL) if ends else ())
            if lookups.reaches(graph, node, [(end, (*path, ITEM, "type")) for end, path in ends])
        )

    def _translate(self) -> None:
        """Put the shorthands of the libraries and of Converse into the API's own terms."""
        values, always = self.values, self._ev.always
        keyed = (values.get(f"tool_choice.{key}", {}) for key in ("any", "tool", "function"))
        forced = [
            (o._replace(value="any"), w)
            for v in keyed
            for o, w in v.items()
            if o.value is Marker.OBJECT
        ]
        for outcome, when in values.get("tool_choice", {}).items():
            if isinstance(outcome.value, str):
                kind = outcome.value if outcome.value in ("auto", "none") else "any"
                forced.append((outcome._replace(value=kind), when))
        if forced:
            values["tool_choice.type"] = merged(forced)
        thinking = values.get("thinking", {})
        on = self._ev.where(thinking, lambda o: isinstance(o.value, str) and o.value != "none")
        if any(isinstance(outcome.value, str) for outcome in thinking):
            values["thinking"] = changed(
                thinking,
                lambda o: (
                    o._replace(value=Marker.ABSENT if o.value == "none" else Marker.OBJECT)
                    if isinstance(o.value, str)
                    else o
                ),
            )
            for member in ("thinking.type", "thinking.display"):
                rest = values.get(member) or {Outcome(Marker.ABSENT): always}
                values[member] = merged(
                    [*((o, when & ~on) for o, when in rest.items()), (_UNKNOWN, on)]
                )


def _is_unset_option(outcome: Outcome) -> bool:
    """A None from elsewhere is a default, which users replace when they switch the feature on.

    So is a zero, where a test stands before its use.
    """
    site = outcome.site
    is_unset = outcome.value is None or (outcome.value == 0 and site and conditions(site))
    return bool(is_unset) and not (site and isinstance(site.kids[-1], Const))


def _as_given(outcome: Outcome) -> Outcome:
    is_written = outcome.value is Marker.UNKNOWN and outcome.site is not None
    return outcome._replace(value=Marker.GIVEN) if is_written else outcome
