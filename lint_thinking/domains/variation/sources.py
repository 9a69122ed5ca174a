"""Expressions whose value is new for each request: a clock, a counter, the history itself."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import is_prose, marks_cache
from lint_thinking.domains.sequence.copies import added_to_copies
from lint_thinking.domains.variation.causes import Cause, use_of
from lint_thinking.domains.variation.tables import is_set_up_once
from lint_thinking.domains.variation.volatile import DATABASE, DIRECTORY, FILE, volatile_source
from lint_thinking.flow.cells import Cell, Edge, Op, Place, node_of
from lint_thinking.flow.library import ENUMS
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import EXACT, State
from lint_thinking.map.history import LIST
from lint_thinking.map.messages import names_system, roles, written_role
from lint_thinking.map.once import empty_before
from lint_thinking.map.routes import lookups
from lint_thinking.map.timing import Late
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import ITEM, read_of, writes_through
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import binder

_REPLY, _QUESTION = "an earlier reply", "the user's message"
_NEWEST, _SIZE = "the newest message", "the size of the history"
_ONLY_TESTED = "it only decides a test, which may always go the same way"
_FALLBACK = "it only stands in for a missing value, which another hook may always provide"
_SETTINGS_FILE = "it is read from a settings file, which may never change"


class ChangingSources:
    def __init__(self, context: Context) -> None:
        self._graph, self._history, self._timing = context.graph, context.history, context.timing
        self._replies, self._parts_at = context.replies, context.parts_at
        self._known: dict[Node, str | None] = {}

    def cause_at(self, node: Node, state: State) -> Cause | None:
        use = use_of(state)
        if use.tested and self.scans_history(node):
            return Cause(node, "what the history holds", state, (node.scope, "scan"))
        if use.tested and isinstance(node, n.Parameter) and (given := self._odd_flag(node)):
            return Cause(given, f"`{node.name}` is set for one request", state, node, True)
        if (
            use.tested
            and (what := self._stage_asked(node))
            and (use.withholds or self._words(node))
        ):
            return Cause(node, what, state, (node.scope, what))
        if use.withholds and self._history.foreign and _asks_for_no_tool(node):
            return Cause(node, "a `tool_choice` of none", state, node)
        if (node, state.path[:1]) in self._progress:
            return Cause(node, f"the run's `{state.path[0]}`", state, (node, state.path[0]))
        if not isinstance(node, (n.Call, n.Index, n.Bind, n.Parameter)):
            return None
        if node not in self._known:
            self._known[node] = self._describe(node)
        what, doubt = self._known[node], None
        # An object that the field is only taken out of is followed on, to where that is set.
        is_container = (
            use.whole and bool(state.path) and state.path[0].isidentifier() and not use.tested
        ) and not self._is_a_stage(node, state)
        if (
            what is None
            or (is_container and (what == _REPLY or not isinstance(node, n.Call)))
            or (what == _REPLY and use.itself)
            or (what == _QUESTION and state.path and not self._is_searched(node, state))
            or (what == _NEWEST and use.tested and not self._is_own_choice(node))
        ):
            return None
        if (
            isinstance(node, n.Call)
            and node.name not in ("len", "sum")
            and node.scope not in self._timing.sends
        ):
            doubt = _ONLY_TESTED if use.tested else None
        if self._history.agent and any(empty_before(node)):
            doubt = doubt or _FALLBACK
        if what == FILE and state.path[:1] not in ((), (ITEM,)) and not use.whole:
            doubt = doubt or _SETTINGS_FILE
        return Cause(node, what, state, (node.scope, what), doubt=doubt)

    def _is_a_stage(self, node: Node, state: State) -> bool:
        """`for stage in STAGES: send(system=stage.prompt)`, where they are written differently."""
        if not isinstance(node, n.Bind) or not self._counts_rounds(node):
            return False
        loop = binder(node)
        tables = self._graph.classes_called(loop.source) if isinstance(loop, n.For) else []
        is_enum = any(self._graph.classes.inherits(each, *ENUMS) for each in tables)
        texts = lookups.literals(self._graph, [(node, state.path)])
        return is_enum or len({each.label for each in texts}) > 1

    def _stage_asked(self, test: Node) -> str | None:
        """A test of how far the conversation has come. Adapters make many that change nothing."""
        history = self._history
        if isinstance(test, n.Not) and history.stores and history.is_lasting(test.value):
            is_whole = isinstance(test.parent, (n.Arm, n.IfExp))
            begins = any(map(history.is_lasting, test.parent.kids[-1].walk()))
            return "whether the history is empty" if is_whole and not begins else None
        if not history.foreign or not isinstance(test, (n.Call, n.Compare)):
            return None
        code = test.walk()
        if n.last_name(test) == "any" and isinstance(scan := test.kids[-1], n.Comprehension):
            is_asked = history.holds(scan.clauses[0].source) and not any(map(names_system, code))
            return "what the history holds" if is_asked else None
        is_prefill = any(node.label == "assistant" for node in code)
        is_asked = isinstance(test, n.Compare) and any(map(self.is_newest, test.find(n.Index)))
        return _NEWEST if is_asked and not is_prefill else None

    def _words(self, test: Node) -> bool:
        """Whether the code under a test puts words of the program's own into a variable."""
        choice = test.enclosing(n.IfExp) or test.statement
        made = (x for x in choice.walk() if is_prose(self._graph, x) and x not in test)
        return any(isinstance(x.statement, (n.Assign, n.Augment)) for x in made)

    def _is_searched(self, text: Node, state: State) -> bool:
        """`"today" in question` has the edges of a look for a key."""
        tests = (word.parent for word in self._graph.program.named(n.Const, state.path[0]))
        is_sought = any(isinstance(x, n.Compare) and x.operator.endswith("in") for x in tests)
        return use_of(state).tested and is_sought and not self._graph.classes_of(text)

    def _is_own_choice(self, node: Node) -> bool:
        """An adapter looks at the newest message for cache markers and prefills."""
        return self._history.grows and isinstance(node, n.Index)

    def _odd_flag(self, flag: n.Parameter) -> Node | None:
        """`build(messages, final=True)`, where the conversation's other calls say otherwise."""
        timing, by_value = self._timing, defaultdict(list)
        for link in timing.callers(flag.function):
            given = link.arguments.get(flag, flag.default)
            handed = any(map(self._history.holds, link.arguments.values()))
            handed = handed and link.site not in flag.function
            is_request = flag.function in timing.sends and timing.repeats(link.site)
            if given and handed and (is_request or timing.between(link.site) is Late.YES):
                by_value[given.value if isinstance(given, n.Const) else ...].append(link.site)
        usual = flag.default.label if flag.default else None
        if ... in by_value and (len(by_value) > 2 or True not in by_value):
            del by_value[...]  # Beside a value that is worked out, only `True` stands out.
        ranked = sorted(by_value, key=lambda v: (v is not ..., v != usual, -len(by_value[v])))
        return by_value[ranked[-1]][0] if ranked[1:] else None

    def scans_history(self, cell: Cell) -> bool:
        """`{block.name for m in history ...}`"""
        history = self._history
        if not isinstance(cell, n.Comprehension) or history.way.has(cell):
            return False
        walked, read = cell.clauses[0].source, read_of(cell.element)
        if read and read.key == "name" and history.holds(walked):
            return True  # The tools that were called so far, wherever that is asked.
        return history.grows and history.is_lasting(walked) and cell.scope not in history.carriers

    def is_newest(self, node: Node) -> bool:
        """`messages[-1]`, or what a search from the end finds, or a part of either."""
        if isinstance(node, n.Index) and n.integer_of(node.key) == -1:
            return self._history.is_lasting(node.base)
        parts = self._parts_at(node)
        searches = [part.taken_by for part in parts if part.span == "newest"]
        return len(searches) == len(parts) > 0 and all(
            isinstance(loop, (n.For, n.Clause)) and not any(map(names_system, loop.walk()))
            for loop in searches
        )

    def _describe(self, node: Node) -> str | None:
        history = self._history
        if isinstance(node, n.Call):
            return self._describe_call(node)
        if self.is_newest(node) and (history.grows or history.foreign):
            return _NEWEST
        if isinstance(node, n.Index):
            return None
        if node in history.keys or (isinstance(node, n.Bind) and history.lasting.has(node)):
            return None  # It chooses the conversation.
        if isinstance(node, n.Parameter) and self._steps_with_recursion(node):
            return f"`{node.name}`, which changes as `{node.function.name}` calls itself"
        if isinstance(node, n.Bind) and self._sums_sizes(node):
            return _SIZE
        if isinstance(node, n.Bind) and self._counts_rounds(node):
            return f"the loop variable `{node.name}`"
        return _QUESTION if node in self._questions else None

    def _describe_call(self, call: n.Call) -> str | None:
        history, timing = self._history, self._timing
        if call in timing.sends.get(call.scope, ()):
            is_stored = history.stores and call.scope in timing.stores
            return _REPLY if is_stored and self._replies.content.has(call) else None
        measured, test = call.argument(0), call.parent
        if call.name == "sum" and self._counts_turns(measured):
            return "a count of what the history holds"
        if call.name == "len" and n.last_name(measured) in ("dumps", "str") and measured:
            return _SIZE if any(map(history.holds, measured.kids[1:2])) else None
        if call.name != "len" or not isinstance(measured, (n.Name, n.Attribute)):
            what = volatile_source(self._graph, call)
            is_steady = what == DATABASE and is_set_up_once(self._graph, timing, call)
            is_steady = is_steady or (what == DIRECTORY and not self._changes_directory)
            return None if is_steady else what
        if isinstance(test, n.Compare) and n.integer_of(test.right) in (0, 1):
            is_first = (test.operator, n.integer_of(test.right)) == ("==", 1)
            if not is_first or (call.scope in history.adapter and type(test.parent) is not n.IfExp):
                return None
        if (
            (loop := call.enclosing(n.While))
            and call in loop.test
            and loop.scope not in timing.sends
        ):
            return None  # `while i < len(messages):` only walks the list.
        if history.holds(measured):
            return "the length of the history"
        return f"the length of `{measured.name}`" if self._grows_each_round(measured) else None

    def _counts_turns(self, items: Node | None) -> bool:
        """`sum(m["role"] == "assistant" for m in messages)`, but not of cache markers."""
        if not isinstance(items, n.Comprehension) or marks_cache(self._graph, items.walk()):
            return False
        source = items.clauses[0].source
        is_sent = any(trace.has(source, LIST) for trace in self._history.sent)
        return self._history.holds(source) or is_sent or self._history.way.has(source)

    def _steps_with_recursion(self, parameter: n.Parameter) -> bool:
        """`return run([*messages, reply], depth + 1)`"""
        function, history = parameter.function, self._history
        links = (link for link in self._graph.callers(function) if link.site in function)
        again = (k for k in links if any(map(history.holds, k.arguments.values())))
        given = (link.arguments.get(parameter) for link in again if function in self._timing.sends)
        steps = (each for each in given if isinstance(each, (n.Binary, n.Text)))
        return any(x.named(n.Name, parameter.name) and not history.holds(x) for x in steps)

    def _sums_sizes(self, total: n.Bind) -> bool:
        """`for message in messages: total += len(message.text)`"""
        loops = loops_around(total) if isinstance(total.parent, n.Augment) else []
        is_whole = any(isinstance(x, n.For) and self._history.holds(x.source) for x in loops[-1:])
        return is_whole and bool(total.parent.named(n.Call, "len"))

    @cached_property
    def _changes_directory(self) -> bool:
        moves = self._graph.program.named(n.Call, "chdir")
        return any(self._timing.between(call) is Late.YES for call in moves)

    def _grows_each_round(self, measured: Node) -> bool:
        """A local list that is made before a sending loop, and added to in it."""
        graph, timing = self._graph, self._timing
        bindings = graph.scopes.reaching(measured) if isinstance(measured, n.Name) else []
        made = (b for b in bindings if b.scope in timing.sends and not timing.in_cycle(b))
        uses = (node_of(edge.target) for each in made for edge in graph.outgoing.get(each, ()))
        writes = (write for use in uses for write in writes_through(use))
        return any(write.action == "append" and timing.in_cycle(write.node) for write in writes)

    def _counts_rounds(self, variable: n.Bind) -> bool:
        """A loop that stores no reply only tries one request again."""
        loop, timing = binder(variable), self._timing
        if not isinstance(loop, n.For) or not self._history.stores or not timing.in_cycle(variable):
            return False
        events = (timing.sends.get(loop.scope, ()), timing.stores.get(loop.scope, ()))
        return all(any(site in loop.body for site in sites) for sites in events)

    @cached_property
    def _progress(self) -> set[tuple[Node | None, tuple[str, ...]]]:
        """Where a framework tells a hook how far the run has come."""
        hooks = self._history.agent.hooks if self._history.agent else []
        taken = ((hook, each) for hook in hooks for each in hook.row.takes)
        return {(hook.parameter(x.parameter), x.path) for hook, x in taken if x.role == "progress"}

    @cached_property
    def _questions(self) -> set[Node]:
        """The variables of the sending functions that hold what the user said."""
        history = self._history
        turns = [node for node in history.origins.nodes() if written_role(node) == "user"]
        if history.foreign:  # `[*history, question]`, which the caller stores afterwards.
            added = (turn for turn, _, in_front in added_to_copies(history) if not in_front)
            turns += (turn for turn in added if roles(self._graph, turn) == {"user"})
        texts = (("content",), ("content", ITEM, "text"))
        starts = [State(turn, path) for turn in turns for path in texts]
        found = set()
        for node in backward(self._graph, starts, EXACT.but(step=_as_it_is)).nodes():
            moment = node.function.body.kids[0] if isinstance(node, n.Parameter) else node
            if moment.scope in self._timing.sends and self._timing.between(moment) is Late.YES:
                found.add(node)
        return found


def _as_it_is(state: State, edge: Edge, following: State) -> State | None:
    shared = isinstance(following.cell, Place) and following.cell.is_shared
    deeper = len(following.path) > len(state.path)
    return None if shared or deeper or edge.op is Op.PASS else following


def _asks_for_no_tool(test: Node) -> bool:
    """`tool_choice == "none"`, which is how a caller asks for a last answer."""
    is_none = isinstance(test, n.Compare) and n.string_of(test.right) == "none"
    return is_none and any(node.label == "tool_choice" for node in test.walk())
