"""Code that changes a message after it was sent, in the history or in a copy that is sent."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.ages import depends_on_age, takes_pairs
from lint_thinking.domains.sequence.aliases import through_a_kept_name, through_another_field
from lint_thinking.domains.sequence.contents import (
    CACHE_MARKERS,
    CONTENT_FIELD,
    is_prose,
    is_sized,
    makes_new_text,
    marks_cache,
    names_bulky_block,
    says_something_new,
    with_definitions,
)
from lint_thinking.domains.sequence.conversions import Conversions
from lint_thinking.domains.sequence.exemptions import is_stripped_after
from lint_thinking.domains.sequence.parts import Part, span_of_index
from lint_thinking.domains.sequence.placeholders import answers_a_call
from lint_thinking.domains.sequence.pressure import is_under_pressure
from lint_thinking.domains.sequence.rearrangements import rearrangements
from lint_thinking.domains.sequence.routines import Routines
from lint_thinking.facts.conversation import Change
from lint_thinking.findings import Related
from lint_thinking.flow.cells import Op
from lint_thinking.flow.constants import is_empty
from lint_thinking.flow.graph import Graph
from lint_thinking.map.history import LIST
from lint_thinking.map.quoting import note, quoted
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, extent, loops_around
from lint_thinking.syntax.fields import ITEM, Write, entries_of, read_of, root_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned

_UNCLEAR_MESSAGE = "it may only change a message that was not sent yet"
_FOR_ONE_REQUEST = "it changes an object that is made for one request, and may do so for each"
_REPAIR = "it may only repair tool calls and results that the API would not have taken"


def message_writes(context: Context) -> Iterator[tuple[Write, Part]]:
    """Each change to a message or to something in one, with which message that is."""
    history = context.history
    for state in context.parts.states:
        node, part = state.cell, state.tag
        if not isinstance(node, Node) or not isinstance(part, Part):
            continue
        if part.depth >= 0 and not state.path:
            is_content = not isinstance(node, n.Attribute) or CONTENT_FIELD.fullmatch(node.name)
            # `turn.steps.append(step)` changes nothing that is sent.
            yield from ((w, part) for w in writes_through(node) if is_content or w.key != ITEM)
        elif part.depth < 0 and state.path == LIST and history.is_sent(node):
            for write in writes_through(node):
                if write.action == "set" and write.where:
                    kept = history.is_lasting(node) or history.origins.has(node, LIST)
                    kept = kept or history.rewrites.has(node)
                    span = span_of_index(context.graph, write.where)
                    yield write, Part(0, span, write.node, None if kept else node)


class Edits:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        self._routines = Routines(context)

    def changes(self) -> Iterator[Change]:
        """The writes of one pass over the messages are one edit."""
        writes = (each for each in message_writes(self._context) if self._alters_content(each[0]))
        found = [
            *filter(None, (self._judge(write, part) for write, part in writes)),
            *self._rebuilt_by_age(),
            *Conversions(self._context, self._routines).changes(),
            *through_a_kept_name(self._context, self._alters_content),
            *through_another_field(self._context, self._alters_content),
        ]
        passes: dict[object, list[Change]] = {}
        for change in sorted(found, key=lambda each: (bool(each.doubt), each.at)):
            passes.setdefault((change.kind, self._pass_of(change)), []).append(change)
        for first, *others in passes.values():
            more = [
                Related(each.at, "it is changed here too") for each in others if each.at != first.at
            ]
            causes = tuple(each.at for each in others if not each.doubt and each.at != first.at)
            yield replace(first, related=(*first.related, *dict.fromkeys(more)), causes=causes)
        yield from rearrangements(self._context)

    def _pass_of(self, change: Change) -> object:
        """The outermost loop around a change that does not send, its helper, or its statement."""
        at, tree = change.at, self._graph.program.tree(change.at.path)
        if tree is None:
            return at
        sends = [site for sites in self._timing.sends.values() for site in sites]
        loops, own = tree.around(n.For, at), tree.node_at(at).statement
        scope = own.scope
        if isinstance(scope, n.Function) and scope not in self._timing.sends:
            own = scope if self._history.way.has(self._graph.result(scope)) else own
        return next((loop for loop in loops if not any(site in loop for site in sends)), own)

    def _alters_content(self, write: Write) -> bool:
        graph, value = self._graph, write.value
        if write.action in ("setdefault", "sort", "reverse") or write.key in CACHE_MARKERS:
            return False
        if makes_new_text(write):
            return False
        if (read := read_of(write.base)) and read.key == "input":
            return True  # Any argument of a tool call.
        if write.action == "update" and value:
            keys = entries_of(value)
            return not keys or any(map(CONTENT_FIELD.fullmatch, keys))
        if not CONTENT_FIELD.fullmatch(write.key) or self._removes_thinking(write):
            return False
        if value and n.string_of(entries_of(value).get("type")) == "tool_use":
            return False  # A converter writes the turn's calls out.
        if value and any(map(answers_a_call, with_definitions(graph, value))):
            return False
        if value and marks_cache(graph, list(value.walk()), 0):
            return False
        if value is None or write.action == "augment":
            return not marks_cache(graph, write.node.scope.body.walk(), 0)
        return says_something_new(graph, value) or (
            write.action in ("append", "insert")
            and not marks_cache(graph, with_definitions(graph, value))
        )

    def _removes_thinking(self, write: Write) -> bool:
        """THK2xx judges that."""
        code = with_definitions(self._graph, write.value) if write.value else [write.node]
        tests = (
            test for each in code if isinstance(each, n.Comprehension) for test in each.conditions
        )
        if any(node.label == "thinking" for test in tests for node in test.find(n.Const)):
            return True
        inner = [link.function for node in code for link in self._graph.callees(node)]
        loops = [extent(loop) for loop in loops_around(write.node)[:2]]
        return any(
            each.node in code
            or any(each.node in f for f in inner)
            or any(
                each.node in loop
                for loop in loops
                if not write.value or isinstance(write.value, (n.Name, n.BoolOp))
            )
            for each in self._context.thinking_filters
            if each.deliberate
        )

    def _judge(self, write: Write, part: Part) -> Change | None:
        node = write.node
        if part.depth == 0 and write.action in ("append", "extend"):
            return None  # An entry that is a list is a round of messages, and this adds a new one.
        # Code that is handed a history and seeks out its old messages expects it to have some.
        expects_more = (
            part.span == "old" and not part.copy and self._timing.is_resumable(node.scope)
        )
        is_late = expects_more or self._is_saved(write, part) or self._timing.between(node)
        if part.span in ("first", "new") or not is_late:
            return None
        if part.copy and not self._is_sent(part.copy):
            return None
        lasts = [index.base for index in write.base.find(n.Index) if n.integer_of(index.key) == -1]
        if to_the_last := bool(lasts):
            # `messages[-1]` is the newest, even in a list that was filled from older messages.
            is_newest = any(map(self._history.holds, lasts))
            part = part._replace(span="newest") if is_newest else part
        merges = to_the_last or write.action in ("append", "extend")
        is_filling = not part.copy or bool(self._routines.passes_around(node))
        if self._is_scratch(write.base, to_the_last and is_filling):
            return None
        if part.copy and merges and self._converts(node):
            return None  # Turns of one role are merged, alike for each request.
        kept = part.copy is None or self._history.rewrites.has(part.copy)
        if part.span == "newest":
            return None if kept else self._added_for_one_request(write)
        aged = part.span in ("old", "middle") or self._is_aged(node, part)
        shrinks = self._writes_placeholder(write)
        passes = self._routines.passes_around(node)[-1:] if shrinks and not aged else []
        passes = [loop for loop in passes if kept or self._timing.keeps_reply(loop)]
        aged = aged or any(is_under_pressure(self._context, loop) for loop in passes)
        if not aged and (not kept or self._routines.is_routine(node, part)):
            return None
        if not aged and node.scope in self._history.adapter and not (shrinks and is_sized(node)):
            return None
        if part.depth == 0 and write.key in ("source", "data", "input"):
            return None  # Only a block's are sent.
        if is_stripped_after(self._context, node) or self._is_cursor(part):
            return None
        doubt = self._doubt(write, part, aged, shrinks)
        related = (
            (note(part.taken_by, "the message is taken from the history here"),)
            if part.taken_by
            else ()
        )
        what = f"{quoted(node)} changes a message that was already sent"
        return Change("edited", node.at, what, (*related, *self._calls_of(node)), doubt)

    def _doubt(self, write: Write, part: Part, aged: bool, shrinks: bool) -> str | None:
        node = write.node
        if part.copy and not (aged and shrinks) and _repairs_pairs(self._graph, node.scope):
            return _REPAIR
        if aged or (shrinks and is_sized(node)):
            return None
        shrinks = shrinks or self._drops_sent_images(write, part)
        if not shrinks and (part.span == "some" or write.base is node):
            return _UNCLEAR_MESSAGE
        if self._timing.between(node) is Late.PERHAPS:
            return _UNCLEAR_MESSAGE
        taken_from = part.taken_by.find(n.Attribute) if part.taken_by else []
        holders = (x.base for x in taken_from if self._history.is_lasting(x))
        return _FOR_ONE_REQUEST if any(map(self._context.request_objects.has, holders)) else None

    def _drops_sent_images(self, write: Write, part: Part) -> bool:
        picks = write.value.find(n.Comprehension) if write.value else []
        if not any(names_bulky_block(test) for each in picks for test in each.conditions):
            return False
        return not self._routines.precedes_every_request(part.taken_by or write.node)

    def _is_saved(self, write: Write, part: Part) -> bool:
        """A placeholder on the way to or from storage falls between one run and the next."""
        history = self._history
        is_on_the_way = history.loads and part.copy and history.rewrites.has(part.copy)
        is_on_the_way = is_on_the_way or (not part.copy and history.is_saved_after(write.node))
        return bool(is_on_the_way) and self._writes_placeholder(write)

    def _is_scratch(self, changed: Node, to_the_last: bool) -> bool:
        """`seen = {}` and `seen.pop(key)`, or `rows = []` and `rows[-1]["text"] += more`"""
        root = root_of(changed) if to_the_last else changed
        bindings = self._graph.scopes.reaching(root) if isinstance(root, n.Name) else []
        made = [assigned(binding) for binding in bindings if binding.scope is changed.scope]
        is_new = bool(made) and all(isinstance(x, (n.Dict, n.List)) and not x.kids for x in made)
        return is_new and not any(map(self._history.is_lasting, bindings))

    def _is_sent(self, copy: Node) -> bool:
        traces = (*self._history.sent, self._history.rewrites)
        return any(trace.has(copy) or copy in trace.changed_cells for trace in traces)

    def _writes_placeholder(self, write: Write) -> bool:
        nodes = with_definitions(self._graph, write.value) if write.value else []
        return is_empty(write.value) or any(
            is_prose(self._graph, node) or isinstance(node, n.Slice) for node in nodes
        )

    def _is_aged(self, node: Node, part: Part) -> bool:
        loops = self._routines.passes_around(node)
        tests = [t for t in conditions(node, loops[-1] if loops else None) if not takes_pairs(t)]
        steps = loops[-1].find(n.Augment) if loops and isinstance(loops[-1], n.For) else []
        counters = {n.last_name(step.target) for step in steps if not part.copy}
        # `if removed >= surplus: break` leaves the newest ones as they are.
        compared = (side for test in tests for each in test.find(n.Compare) for side in each.kids)
        counted = any(n.last_name(side) in counters for side in compared)
        return (
            counted
            or _is_from_an_earlier_round(self._graph, node, loops)
            or any(depends_on_age(self._context, test) for test in tests)
        )

    def _is_cursor(self, part: Part) -> bool:
        """`messages[self.seen] = ...; self.seen += 1` visits each message once."""
        taken = part.taken_by
        keys = {index.key.form for index in taken.statement.find(n.Index)} if taken else set()
        steps = taken.scope.own(n.Augment) if taken else []
        return any(isinstance(s.target, n.Attribute) and s.target.form in keys for s in steps)

    def _added_for_one_request(self, write: Write) -> Change | None:
        node = write.node
        closure = isinstance(node.scope.scope, n.Function) and self._fills_a_list(node.scope.scope)
        if self._converts(node) or closure or write.value is None:
            return None
        if not self._timing.keeps_reply(node):
            return None
        lists = (x for x in with_definitions(self._graph, write.value) if isinstance(x, n.List))
        adds = any(x.kids[1:] and isinstance(x.kids[0], n.Star) for x in lists)
        if write.action == "set" and not adds and not self._writes_placeholder(write):
            return None
        what = f"{quoted(node)} changes the newest message for this request only"
        return Change("transient", node.at, what, self._calls_of(node))

    def _calls_of(self, node: Node) -> tuple[Related, ...]:
        sites = self._timing.late_calls(node, 2)[:4]
        return tuple(note(site, "it is called here") for site in sites)

    def _converts(self, node: Node) -> bool:
        """Whether it is a step of a loop that makes a request's list, or of that loop's helper."""
        sites = [node, *(link.site for link in self._graph.callers(node.scope))]
        loops = (loop for site in sites for loop in self._routines.passes_around(site))
        return any(map(self._fills_a_list, loops))

    def _fills_a_list(self, loop: Node) -> bool:
        return any(e.op is Op.MAP and e.node in loop for e in self._history.list_steps())

    def _rebuilt_by_age(self) -> Iterator[Change]:
        """A loop that makes a new list, in which an old message has other content than it had."""
        graph = self._graph
        for state, edge, _ in self._context.parts.steps:
            part = state.tag
            if edge.op is not Op.COPY or state.path or not isinstance(part, Part) or part.depth < 0:
                continue
            copy = edge.node
            target = copy.statement.kids[0]
            if isinstance(target, n.Index) and "newest" in (
                part.span,
                span_of_index(graph, target.key),
            ):
                continue  # `messages[-1] = {**last, ...}` is judged as that write.
            given = (v for key, v in entries_of(copy).items() if CONTENT_FIELD.fullmatch(key))
            values = [value for value in given if says_something_new(graph, value)]
            if not values:
                continue
            write = Write(copy, "set", copy, "content", values[0])
            holder = self._holder(copy, part)
            if not holder or self._removes_thinking(write):
                continue
            if change := self._judge(write, part._replace(copy=holder)):
                yield change

    def _holder(self, copy: Node, part: Part) -> Node | None:
        """The message or list, known to be sent, that a rebuilt part goes into."""
        if self._is_sent(copy):
            return copy
        taken = part.taken_by
        maps = (
            e for e in self._history.list_steps() if e.op is Op.MAP and isinstance(e.target, Node)
        )
        inside = [e.target for e in maps if taken and (e.node in taken or taken.parent is e.node)]
        return next((target for target in inside if isinstance(target, Node)), None)


def _repairs_pairs(graph: Graph, function: n.Scope) -> bool:
    """It makes up results for calls that have none, which no request can have been sent with."""
    made = filter(answers_a_call, (*function.own(n.Dict), *function.own(n.Call)))
    return any(is_prose(graph, value) for each in made for value in entries_of(each).values())


def _is_from_an_earlier_round(graph: Graph, write: Node, loops: list[Node]) -> bool:
    """`latest[path]["content"] = "(superseded)"`, and then `latest[path] = block`"""
    table = root_of(write.kids[0])
    made = graph.scopes.reaching(table) if table and loops else []
    if not made or not all(
        type(assigned(each)) is n.Dict and each not in loops[-1] for each in made
    ):
        return False
    fills = (w for use in loops[-1].named(n.Name, made[0].name) for w in writes_through(use))
    return any(fill.action == "set" and fill.node.order > write.order for fill in fills)
