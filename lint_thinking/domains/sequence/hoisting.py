"""Loops that move system messages from any position into top-level `system`."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.contents import CONTENT_FIELD
from lint_thinking.domains.sequence.parts import Part
from lint_thinking.domains.sequence.positions import ingredients, runs_backwards
from lint_thinking.domains.sequence.system_messages import later_system_messages
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.cells import Edge, Op, Place
from lint_thinking.flow.mutations import as_given, mutations
from lint_thinking.flow.simulation import Simulation
from lint_thinking.flow.solver import backward
from lint_thinking.flow.states import EXACT, State
from lint_thinking.flow.trace import Trace
from lint_thinking.map.messages import DEVELOPER, SYSTEM, USER, roles, written_role
from lint_thinking.map.quoting import note
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import Loop, conditions, extent, guards, loops_around
from lint_thinking.syntax.fields import called, read_of
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder

HOISTED = "system messages from any position are moved into top-level `system`"
_LEADING_RUNS = ("takewhile",)


def hoists(context: Context) -> Iterator[Change]:
    history = context.history
    later = list(later_system_messages(context))
    if not (later or history.foreign or history.givers):
        return
    related = tuple(note(node, "a later system message is added here") for node in later[:4])
    trace = _sources_of_system(context)
    found = [*_in_loops(context, trace), *_by_predicate(context, trace)]
    if not (later or history.foreign):
        found = [each for each in found if _asks_a_callers_role(context, each)]
    for node in (each for each in found if not _is_for_some_models(context, each)):
        yield Change("hoisted", node.at, HOISTED, related, causes=tuple(x.at for x in later))


def _asks_a_callers_role(context: Context, code: Node) -> bool:
    """Whether a caller outside chooses the role, as against giving only the words."""
    messages = (name for name in code.scope.own(n.Name) if _is_message(context, name))
    trace = backward(context.graph, [State(each, ("role",)) for each in messages], EXACT)
    return not trace.is_complete or any(map(trace.has, context.history.givers))


def _sources_of_system(context: Context) -> Trace:
    graph = context.graph

    def step(state: State, edge: Edge, following: State) -> State | None:
        cell = state.cell
        is_field = isinstance(following.cell, Place) and following.cell.kind == "field"
        if is_field or context.history.is_lasting(cell):
            return None
        if isinstance(cell, n.Index) and _is_message(context, cell):
            return None
        taken = following.cell
        if isinstance(cell, n.Name) and isinstance(taken, n.Bind) and _is_taken(context, taken):
            # What was already picked by its role comes from an earlier list only by that choice.
            return None if Simulation(graph, taken, USER).runs(cell) is False else following
        return following

    starts = [State(*each) for call in context.history.calls for each in call.expressions("system")]
    # A leading message that the project makes from the others goes to `system` in its turn.
    made = context.history.system_messages if starts else []
    starts += (State(x) for x in made if isinstance(x.parent, n.Display) and x is x.parent.kids[0])
    return backward(graph, starts, EXACT.but(inside=True, derived=True, step=step))


def _in_loops(context: Context, trace: Trace) -> Iterator[Node]:
    found: dict[Loop, Node] = {}
    for use in dict.fromkeys(s.cell for s in trace.states if isinstance(s.cell, (n.Name, n.Index))):
        for loop in loops_around(use):
            code = extent(loop)
            taken = (
                *code.find(n.Index),
                *([] if isinstance(loop, n.While) else loop.target.find(n.Bind)),
            )
            subject = next((each for each in reversed(taken) if _is_taken(context, each)), None)
            if subject and _walks_all(context, subject):
                takes_text = any(map(_is_text, filter(trace.has, _mentions(subject, code))))
                if takes_text and _takes_any_system_message(context, use, subject, loop):
                    found.setdefault(loop, _role_test(context, use, subject, code))
                break
    yield from found.values()


def _mentions(subject: Node, code: Node) -> list[Node]:
    return [each for each in code.walk() if each.form == subject.form and each is not subject]


def _is_text(message: Node) -> bool:
    """The whole message or its content, as against `message.tools_added`."""
    read = read_of(called(message.parent) or message.parent)
    return not read or read.base is not message or bool(CONTENT_FIELD.fullmatch(read.key))


def _role_test(context: Context, use: Node, subject: Node, code: Node) -> Node:
    """The `if` that picks the system messages, or else the statement that takes them."""
    user = Simulation(context.graph, subject, USER)
    arms = (arm for arm in use.ancestors() if isinstance(arm, n.Arm) and arm in code)
    return next((a.test for a in arms if a.test and user.holds(a.test) is False), use.statement)


def _by_predicate(context: Context, trace: Trace) -> Iterator[Node]:
    """`filter(is_system, messages)`"""
    graph = context.graph
    for call in dict.fromkeys(s.cell for s in trace.states if isinstance(s.cell, n.Call)):
        for link in (
            graph.callees(call) if call.name == "filter" and context.history.holds(call) else ()
        ):
            function = link.function
            runs = (Simulation(graph, function.parameters[-1], each) for each in (SYSTEM, USER))
            if function.parameters and [run.result(function) for run in runs] == [True, False]:
                yield call


def _is_for_some_models(context: Context, node: Node) -> bool:
    """A branch for the models that take no system message among the others."""
    graph, models = context.graph, context.history.model_cells
    sites = [link.site for link in context.timing.callers(node.scope)]

    def asks_the_model(code: Node) -> bool:
        tests = (g.node for g in guards(code) if not isinstance(g.node, (n.If, n.Match)))
        plain = (
            t for t in tests if not (isinstance(t, n.Compare) and n.string_of(t.left) == "system")
        )
        return any(not models.isdisjoint(ingredients(graph, test)) for test in plain)

    return asks_the_model(node) or (bool(sites) and all(map(asks_the_model, sites)))


def _is_message(context: Context, node: Node) -> bool:
    return any(part.depth == 0 for part in context.parts_at(node, ()))


def _is_taken(context: Context, node: Node) -> bool:
    """A loop's variable, or `messages[i]`."""
    if isinstance(node, n.Index):
        return _is_message(context, node) and isinstance(node.key, n.Name)
    return isinstance(binder(node), (n.For, n.Clause)) and _is_message(context, node)


def _walks_all(context: Context, subject: Node) -> bool:
    """Not only a leading run that was cut off before.

    leading = takewhile(is_system, messages)
    system = [m["content"] for m in leading]
    """
    for state in context.parts.by_cell.get(subject, ()):
        trail = [edge.node for _, edge in context.parts.trail(state) if edge and edge.op is Op.COPY]
        cut = any(
            n.last_name(c) in _LEADING_RUNS or (isinstance(c, n.Slice) and c.upper) for c in trail
        )
        steps = context.parts.leading_to([state]).steps
        filled = [e.target for _, e, _ in steps if e.mutates and isinstance(e.target, Node)]
        filled += [given for each in filled for given in as_given(context.graph, each)]
        cut = cut or any(_leaves_out_system(context, each) for each in filled)
        if not cut and isinstance(state.tag, Part) and state.tag.span in ("all", "some", "newest"):
            return True
    return False


def _takes_any_system_message(context: Context, use: Node, subject: Node, loop: Loop) -> bool:
    graph, code = context.graph, extent(loop)
    user = Simulation(graph, subject, USER)
    instructions = (Simulation(graph, subject, each) for each in (SYSTEM, DEVELOPER))
    system = next((each for each in instructions if each.runs(use, code) is not False), None)
    if system is None:
        return False
    is_picked = user.runs(use, code) is False or _asks_a_library(use, code)
    if not (is_picked or _is_routed(use, system, user)):
        return False
    if n.last_name(code.parent) == "next" and not runs_backwards(loop):
        return False
    arms = (arm for arm in code.find(n.Arm) if use in arm and user.runs(arm.body, code) is False)
    if any(written_role(made) == "system" for arm in arms for made in arm.find(n.Dict)):
        return False  # It is sent on as a system message.
    exits = [
        each
        for each in (*code.find(n.Break), *code.find(n.Return))
        if loops_around(each)[:1] == [loop]
    ]
    takes_first = any(system.runs(each, code) for each in exits) and bool(context.history.stores)
    if takes_first or any(user.runs(each, code) for each in exits):
        return False
    if isinstance(loop, n.While) and user.holds(loop.test) is False:
        return False
    changing = {each.name for each in code.find(n.Bind) if _outlives_a_round(context, each, code)}
    changing |= {name.name for name in code.find(n.Name) if mutations(graph, name)}
    tested = {
        name.name
        for test in conditions(use, code)
        for name in test.find(n.Name)
        if not isinstance(name.parent, n.Index)
        and not (isinstance(loop, n.While) and name in loop.test)
    }
    return changing.isdisjoint(tested - {n.last_name(subject)}) or _only_joins(use, code, changing)


def _is_routed(use: Node, system: Simulation, user: Simulation) -> bool:
    """`(instructions if is_system(message) else turns).append(message)`"""
    call = use.enclosing(n.Call)
    choice = call.receiver if call else None
    verdicts = {x.holds(choice.test) for x in (system, user)} if isinstance(choice, n.IfExp) else {}
    return verdicts == {True, False}


def _only_joins(use: Node, code: Node, changing: set[str]) -> bool:
    """`system = text if system is None else system + text` takes every one, either way."""
    branch = use.enclosing(n.IfExp) or use.enclosing(n.If)
    if branch is None or branch not in code:
        return False
    arms = (
        [arm.body for arm in branch.arms]
        if isinstance(branch, n.If)
        else [branch.kids[0], branch.kids[2]]
    )
    targets = [{each.name for each in arm.find(n.Bind)} for arm in arms]
    outer = {name.name for test in conditions(branch, code) for name in test.find(n.Name)}
    same = isinstance(branch, n.IfExp) or (len(arms) > 1 and bool(set.intersection(*targets)))
    return same and changing.isdisjoint(outer)


def _outlives_a_round(context: Context, binding: n.Bind, code: Node) -> bool:
    """A flag or a counter, as against a name for a part of this round's message."""
    others = context.graph.scopes.defined(context.graph.scopes.owner(binding), binding.name)
    is_index = isinstance(binding.parent, n.Tuple) and binding is binding.parent.kids[0]
    is_flag = isinstance(assigned(binding), n.Const) or isinstance(binding.parent, n.Augment)
    return is_index or (
        any(other not in code for other in others)
        and (is_flag or len(others) < 4)
        and not isinstance(binding.parent, n.For)
    )


def _asks_a_library(use: Node, code: Node) -> bool:
    """`if message.is_from(Role.SYSTEM):`, where the message's class is not the project's."""
    tests = (
        guard.node
        for guard in guards(use, code)
        if guard.holds and not isinstance(guard.node, n.If)
    )
    calls = (
        call for test in tests for call in test.find(n.Call) if not isinstance(call.parent, n.Not)
    )
    return any(
        [each.label for each in call.arguments] in (["SYSTEM"], ["system"]) and call.name != "get"
        for call in calls
    )


def _leaves_out_system(context: Context, filled: Node) -> bool:
    """Whether an earlier pass over the messages lets no system message through as one."""
    graph = context.graph
    loop = filled.enclosing(n.For)
    message = loop.target.find(n.Bind)[-1:] if loop else []
    if loop is None or not message or not isinstance(filled, n.Name):
        return False
    simulation = Simulation(graph, message[0], SYSTEM)
    same = (name for name in loop.find(n.Name) if name.form == filled.form)
    return all(
        write.value
        and (simulation.runs(site, loop) is False or roles(graph, write.value) == {"user"})
        for name in same
        for site, write in mutations(graph, name)
    )
