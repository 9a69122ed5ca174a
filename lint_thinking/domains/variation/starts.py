"""Where the search for a field's causes starts: at each request of a conversation."""

from __future__ import annotations

from lint_thinking.domains.variation.causes import Influence, Mode
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.states import State
from lint_thinking.map.history import History
from lint_thinking.map.routes import lookups
from lint_thinking.map.routes.call import AGENT, ApiCall
from lint_thinking.map.timing import Timing

Starts = dict[ApiCall, list[State]]


def starts_of(history: History, field: str) -> Starts:
    calls = (c for c in history.calls if c.method not in ("count_tokens", "thread", AGENT))
    return {
        call: [State(*each) for each in call.expressions(field) if _is_given(history.graph, each)]
        for call in calls
    }


def _is_given(graph: Graph, start: lookups.Start) -> bool:
    """Any field can go by `extra_body`, and few do."""
    is_extra = start[1][:1] == ("extra_body",)
    if is_extra and not graph.program.spells("extra_body"):
        return False
    return not is_extra or bool(lookups.entries(lookups.holders(graph, [start])))


def repeated(timing: Timing, starts: Starts) -> list[State]:
    """A request that is only ever the first of its conversation can vary all it likes."""
    return [
        state.tagged(Influence(Mode.LIVE if timing.repeats(call.site) else Mode.FIXED))
        for call, states in starts.items()
        for state in states
    ]
