"""One backward trace from a field to the causes of its variation."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise

from lint_thinking.domains.context import Context
from lint_thinking.domains.variation.causes import Cause, Influence, Mode, is_the_list, use_of
from lint_thinking.domains.variation.decisions import Decision, choices, deciding, overriding
from lint_thinking.domains.variation.sources import ChangingSources
from lint_thinking.domains.variation.volatile import SEARCHES
from lint_thinking.domains.variation.writes import REMOVALS, Verdict, Writes
from lint_thinking.flow.cells import Cell, Edge, Grade, Op, Place, keys_match, node_of
from lint_thinking.flow.constants import is_all_literals
from lint_thinking.flow.graph import Graph
from lint_thinking.flow.library import CACHES, ENUMS
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import INGREDIENTS, NEARBY, State, order_of
from lint_thinking.flow.trace import Trace
from lint_thinking.map.frameworks.wiring import CONTEXT
from lint_thinking.map.history import LIST
from lint_thinking.map.routes import lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, ITEM, entries_of, root_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import binder

MOST_STEPS = 9_000
TESTED = Influence(whole=False, itself=False)


class Variation:
    """Every decision depends on the state alone, so the solver's order cannot matter."""

    def __init__(
        self,
        context: Context,
        starts: Iterable[State],
        ignored_keys: Collection[str] = (),
        exempt: Collection[Cell] = (),
        nested: bool = False,
        is_minor: bool = False,
    ) -> None:
        self.context, self._ignored, self._exempt = context, ignored_keys, exempt
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        self._sources = ChangingSources(context)
        self._writes = Writes(context, (lambda _: True) if nested else self._varies, not exempt)
        self._found: list[Cause] = []
        #: By function, the calls that give it an object which the field is made from.
        self._handed_over: dict[Node, set[Node]] = defaultdict(set)
        self._choices: dict[tuple[Cell, Cell], Node] = {}
        tagged = [start.tagged(start.tag or Influence()) for start in starts]
        self._roots = {start.cell for start in tagged}
        is_main = context.history.replays and not nested and not is_minor
        budget = MOST_STEPS if is_main else 2 * NEARBY
        rules = INGREDIENTS.but(loose_keys=True, deepest=4, budget=budget)
        self.trace: Trace = backward(
            self._graph, tagged, rules.but(step=self._step, extra=self._extra, extra_waits=True)
        )
        del self._writes  # It refers back to this object, and would keep the trace alive.
        if is_main and not self.trace.is_complete:
            self._graph.exhausted.append(node_of(tagged[0].cell))
        late = (c for c in self._found if self._is_called_late(c) and not self._builds_value(c))
        self.causes = sorted(late, key=lambda cause: (cause.node.position, order_of(cause.state)))

    def choice_of(self, cause: Cause) -> Node | None:
        """The code whose test a cause decides."""
        trail = self.trace.trail(cause.state) if cause.use.tested else []
        pairs = pairwise(state.cell for state, _ in trail)
        return next((self._choices[pair] for pair in pairs if pair in self._choices), None)

    def _varies(self, tests: list[Node]) -> bool:
        starts = [State(test, (), TESTED) for test in tests]
        return bool(Variation(self.context, starts, (), self._exempt, nested=True).causes)

    def _is_called_late(self, cause: Cause) -> bool:
        """A helper that changes its argument counts only where it is given this object late.

        add_defaults(self.tools)  # In `__init__`, this is set-up,
        add_defaults(scratch)  # and this, though late, is another list.
        """
        root, function = root_of(node_of(cause.state.cell)), cause.node.scope
        if not cause.is_write or cause.state.is_read or (root and root.name == "self"):
            return True
        sites = [site for site in self._handed_over[function] if site not in function]
        return not sites or any(map(self._timing.between, sites))

    def _builds_value(self, cause: Cause) -> bool:
        """A helper that changes what it goes on to return runs before that value is kept."""
        state = cause.state
        if (
            state.is_read
            or cause.use.mode is not Mode.FIXED
            or cause.node.scope in self._timing.sends
        ):
            return False
        for each, _ in reversed(self.trace.trail(state)):
            place = each.cell
            if isinstance(place, Place) and place.kind == "result" and each.is_read:
                return True
            if isinstance(place, Place) and place.is_shared and not self._is_helpers(place, cause):
                return False
        return False

    def _is_helpers(self, place: Place, cause: Cause) -> bool:
        """A variable of the function around the write's own, which alone calls that."""
        links = self._graph.callers(cause.node.scope)
        is_local = isinstance(place.owner, n.Function) and bool(links)
        return is_local and all(k.site in place.owner and not k.deferred for k in links)

    def _step(self, state: State, edge: Edge, following: State) -> State | None:
        use = use_of(state)
        if self._is_judged_elsewhere(use, following) or self._is_spurious(state, edge):
            return None
        verdict = self._verdict(state, edge, use.mode)
        if not isinstance(verdict, Mode):
            self._found += [verdict] if verdict else []
            return None
        if not state.is_read and edge.crossing > 0:
            self._handed_over[node_of(following.cell).parent].add(edge.node)
        is_sought = edge.op is Op.PASS and SEARCHES.fullmatch(n.last_name(edge.node))
        following = following._replace(path=()) if is_sought else following
        whole = use.whole and edge.op is not Op.DERIVE and not is_sought
        joins = edge.op is Op.COPY and isinstance(edge.node, (n.Binary, n.Display, n.Augment))
        part = not state.path and (joins or edge.mutates or edge.op is Op.PUT)
        itself = use.itself and whole and not part
        asks = isinstance(edge.node, n.Compare) and edge.node.operator.startswith("is")
        presence = not following.path and (asks or (use.presence and edge.op is Op.SAME))
        return following.tagged(
            Influence(verdict, whole, itself, use.tested, use.withholds, presence)
        )

    def _is_judged_elsewhere(self, use: Influence, state: State) -> bool:
        """The model, the key of the conversation, and the messages, which have their own rules."""
        cell, history, sources = state.cell, self._history, self._sources
        if cell in self._exempt or cell in history.keys:
            return True
        if isinstance(cell, Place):
            return cell.name == "os.environ" or history.holds(cell)
        is_vague = state.path == (ANY,) or (use.tested and not state.path)
        if is_vague and history.held.has(cell, ("messages", ITEM)):
            return True  # `key in body` and `body[key]` do not stand for all of a request.
        if history.is_another(cell):
            return True  # A log of events, which the messages are replayed from too.
        if sources.scans_history(cell):
            return not use.tested
        if not use.tested and sources.is_newest(cell):
            return False
        if cell.scope in history.adapter and self._is_message(cell):
            return True
        parts = self.context.parts.by_cell.get(cell, ())
        is_asked = use.tested or cell.scope in history.adapter
        is_history = history.holds(cell) and (history.way.has(cell) or history.is_lasting(cell))
        if is_history or (is_asked and any(t.has(cell, LIST) for t in history.sent)):
            return True
        is_part = any(part.path == state.path[: len(part.path)] for part in parts)
        return (
            is_part
            and cell not in self._roots
            and not any(map(sources.is_newest, cell.find(n.Index)))
        )

    def _is_message(self, node: Node) -> bool:
        """Whether it is a loop's variable, and the loop asks for its role."""
        is_item = isinstance(node, n.Bind) and isinstance(binder(node), (n.For, n.Clause))
        edges = self._graph.outgoing.get(node, ()) if is_item else ()
        asked = (x for edge in edges for x in node_of(edge.target).parent.walk())
        return any(x.label in ("role", "SystemMessage", "SystemTurn") for x in asked)

    def _is_spurious(self, state: State, edge: Edge) -> bool:
        """Whether a step leads to what does not count, or loses track of which part is meant."""
        op, path, use = edge.op, state.path, use_of(state)
        if (
            edge.summed_up
            or self._graph.is_callbacks_result(edge)
            or (op is Op.CLONE and n.last_name(edge.node) == "str" and bool(path))
            or (op is Op.CLONE and n.last_name(edge.node) in ("loads", "load") and not use.itself)
            or (op is Op.PUT and _is_deferred(self._graph, edge))
        ):
            return True
        if op is Op.PUT and state.is_read and _is_fixed_part(edge):
            return True
        if use.presence and (not state.is_read or op in (Op.PUT, Op.COPY, Op.MAP)):
            return True
        if use.mode is not Mode.LIVE and self._seeks_a_fields_writers(state, edge):
            return True
        if op is Op.MAP:
            return edge.mutates and use.mode is not Mode.LIVE
        if not path:
            stored_away = not state.is_read and not edge.mutates
            is_object = edge.receives and not self._is_enum(state.cell)
            return is_object or (op is Op.PUT and (stored_away or edge.key in self._ignored))
        if op is Op.DERIVE:
            return use.itself and path[0] != ITEM
        if op is Op.GET and state.is_read:
            return len(path) > 1 and ANY in path and edge.key != ITEM
        keys = (path[0], edge.key)
        if ANY not in keys or not any(key.isidentifier() for key in keys):
            return False
        if not state.is_read and not edge.mutates:
            return op is Op.GET
        return op is Op.PUT and path[0] != ANY and (not edge.mutates or use.mode is Mode.LIVE)

    def _is_enum(self, receiver: Cell) -> bool:
        """`mode.is_read_only()` depends on which member it is, and not on a field."""
        function = receiver.function if isinstance(receiver, n.Parameter) else None
        cls = function.owner if function else None
        return cls is not None and self._graph.classes.inherits(cls, *ENUMS)

    def _seeks_a_fields_writers(self, state: State, edge: Edge) -> bool:
        """They are all on the field's own cell, but for `setattr`, so aliases add nothing."""
        leaves = edge.crossing or isinstance(state.cell, Place)
        if state.is_read or not leaves or len(state.path) != 1 or not state.path[0].isidentifier():
            return False
        target = node_of(edge.target)
        scope = target.function if isinstance(target, n.Parameter) else target.scope
        sets_any = scope.named(n.Call, "setattr")
        return not sets_any and bool(self._graph.classes_of(state.cell))

    def _verdict(self, state: State, edge: Edge, mode: Mode) -> Verdict:
        if edge.mutates and self._changes_nothing(edge.node):
            return None
        if self._is_default_for_its_key(edge):
            return Mode.FIXED
        if edge.mutates:
            # `state["round"] += 1`: what holds the history outlives the request.
            counts = isinstance(edge.node, n.Augment) and self._history.is_kept_in(edge.target)
            return mode if mode is Mode.LIVE and not counts else self._writes.in_place(state, edge)
        if not state.is_read:
            escapes = isinstance(edge.target, Place) and edge.target.is_shared
            return None if escapes and mode is Mode.LIVE else mode
        if mode is Mode.FIXED:
            return mode if edge.op in (Op.SAME, Op.GET, Op.PUT) else None
        cell, source = state.cell, edge.source
        if isinstance(cell, Place) and (cell.kind, cell.name) == ("temporary", CONTEXT):
            is_own = self._history.agent and cell.owner in self._history.agent.runs
            return Mode.LIVE if is_own and self._timing.repeats(cell.owner) else Mode.FIXED
        if isinstance(cell, Place) and cell.is_shared:
            return self._writes.shared(state, edge, cell)
        if mode is Mode.LIVE and isinstance(cell, Node) and self._sources.cause_at(cell, state):
            return None
        if self._is_made_with_history(cell):
            return Mode.FIXED
        if isinstance(source, Place):
            cached = isinstance(source.owner, n.Function) and source.owner.has_decorator(*CACHES)
            return Mode.READ if source.is_shared else Mode.FIXED if cached else Mode.LIVE
        if isinstance(cell, n.Parameter) and edge.crossing:
            return self._passed(edge.node, cell.function)
        if isinstance(source, n.Bind) and isinstance(cell, n.Name):
            return self._writes.local(state, source, self._graph.scopes.reaching(cell))
        return Mode.LIVE

    def _changes_nothing(self, call: Node) -> bool:
        """`files.put(key, value)` only has a mutator's name, where the class keeps no state."""
        links = self._graph.callees(call) if isinstance(call, n.Call) else ()
        owners = [link.function.owner for link in links if link.grade < Grade.GUESSED]
        is_stateless = self._graph.classes.is_record
        return bool(owners) and all(cls and not cls.bases and is_stateless(cls) for cls in owners)

    def _is_made_with_history(self, cell: Cell) -> bool:
        """`{"system": prompt(), "messages": []}`"""
        members = entries_of(cell).values() if isinstance(cell, n.Dict) else ()
        is_new = self._timing.beginnings.is_new_list
        return any(is_new(each) and self._history.is_lasting(each) for each in members)

    def _is_default_for_its_key(self, edge: Edge) -> bool:
        """`prompts.setdefault(user, build())`, where `user` chooses the history too."""
        call = edge.node
        if not isinstance(call, n.Call) or call.name != "setdefault":
            return False
        key = call.argument(0)
        chosen = self._graph.scopes.reaching(key) if isinstance(key, n.Name) else []
        return edge.source is call.argument(1) and not self._history.keys.isdisjoint(chosen)

    def _passed(self, site: Node, function: n.Function) -> Mode | None:
        timing = self._timing
        if function in self._history.carriers and not timing.serves(site, function):
            return None
        if function in timing.sends:
            return Mode.LIVE if timing.continues(function) and timing.repeats(site) else Mode.FIXED
        if (
            function.name == "__init__"
            and timing.beginnings.within(function)
            and not timing.beginnings.carries_on(site)
        ):
            return Mode.FIXED
        return Mode.LIVE if timing.between(site) else Mode.FIXED

    # Tests and removals have no edges.

    def _extra(self, state: State) -> Iterator[State]:
        use, node = use_of(state), state.cell
        if not isinstance(node, Node):
            return
        found: Iterable[Decision] = ()
        if state.written == 0:
            found = self._removals(state, node)
        elif state.is_read and use.mode is Mode.LIVE:
            if cause := self._sources.cause_at(node, state):
                self._found.append(cause)
            elif state.path[:1] in ((), LIST, (ANY,)) and (
                not use.tested or isinstance(node.parent, n.Return)
            ):
                made = choices(self._graph, node, [*self._timing.sends.get(node.scope, ())])
                found = (choice for choice in made if self._is_chosen_anew(node, choice.code))
                found = [*found, *overriding(self._graph, node)] if self._history.agent else found
        for code, tests, withholds in found:
            self._choices.update({(node, test): code for test in tests})
            is_verdict = isinstance(node, n.Const) and isinstance(node.value, bool)
            tag = TESTED._replace(
                tested=True,
                withholds=(use.withholds and is_verdict) or (withholds and is_the_list(state)),
            )
            yield from (State(test, (), tag) for test in tests)

    def _is_chosen_anew(self, value: Node, choice: Node) -> bool:
        """A variable that keeps its value from round to round is judged by its writes instead."""
        timing, scopes = self._timing, self._graph.scopes
        if value in choice or value.scope not in timing.sends:
            return True
        rivals = scopes.reaching(value) if isinstance(value, n.Name) else []
        kept = any(scopes.owner(each) is not value.scope for each in rivals)
        carried = timing.is_carried_over(choice, rivals)
        return not kept and not carried and bool(timing.between(choice))

    def _removals(self, state: State, node: Node) -> Iterator[Decision]:
        path = state.path
        for write in writes_through(node):
            misses = path and write.action != "clear" and not keys_match(path[0], write.key)
            if misses or write.action not in REMOVALS or write.key in self._ignored:
                continue
            withholds = path == (write.key,) and write.key != ITEM
            if use_of(state).mode is Mode.LIVE or self._writes.prepares_request(node):
                tests = deciding(write.node, [*self._timing.sends.get(node.scope, ())])
                yield Decision(write.node.statement, tests, withholds)
            elif cause := self._writes.removal(state, write, withholds):
                self._found.append(cause)


def _is_deferred(graph: Graph, addition: Edge) -> bool:
    """Whether the tool has `defer_loading`, where it is added or wherever that one is made."""
    tool = addition.source
    if not isinstance(tool, Node) or not graph.program.spells("defer_loading"):
        return False
    is_made_elsewhere = addition.mutates and not entries_of(tool)
    sources = lookups.sources(graph, [(tool, ())]) if is_made_elsewhere else []
    made: list[Node] = [each for each in sources if isinstance(each, n.Dict)] or [tool]
    flags = (entries_of(each).get("defer_loading") for each in made)
    return all(isinstance(flag, n.Const) and flag.value is True for flag in flags)


def _is_fixed_part(edge: Edge) -> bool:
    """Schemas and prompts that are written out would use up the search, and cannot vary."""
    part = edge.source
    return (
        isinstance(edge.target, (n.Dict, n.Display))
        and isinstance(part, Node)
        and is_all_literals(part)
    )
