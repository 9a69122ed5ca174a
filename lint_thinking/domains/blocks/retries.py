"""Handlers that catch a 400 and send the request again."""

from __future__ import annotations

import re
from collections.abc import Iterator

from lint_thinking.domains.blocks.recovery import REPORTS, forgotten_drop_block
from lint_thinking.domains.blocks.round_trip import RoundTrip
from lint_thinking.facts.replies import Handling
from lint_thinking.flow.simulation import Simulation
from lint_thinking.map.blocks import THINKING
from lint_thinking.map.routes import ApiCall, lookups
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import conditions, extent, leaves, loops_around
from lint_thinking.syntax.fields import called, is_target, writes_through
from lint_thinking.syntax.nodes import Node

_BAD_REQUEST = re.compile(r"BadRequest|BAD_REQUEST|^400$|ValidationException|invalid_request")
_ABOUT_THINKING = re.compile("signature|thinking|bound to a", re.IGNORECASE)
_WITHOUT_THINKING = re.compile(r"_*(strip|drop|omit|without|no)_(thinking|reasoning)")
_CALLER_DEPTH = 3


def retries(trip: RoundTrip) -> Iterator[Handling]:
    found: dict[Node, tuple[Handling, list[ApiCall]]] = {}
    for call in trip.calls:
        sites = _sites(trip, call.site)
        for site in sites:
            for branch, code in _failure_branches(site):
                if branch in found:
                    found[branch][1].append(call)
                elif handling := _judged(trip, site, sites, branch, code):
                    found[branch] = handling, [call]
    for handling, calls in found.values():
        yield Handling(handling.kind, handling.at, handling.what, trip.requests(calls))


def _judged(
    trip: RoundTrip, site: Node, sites: list[Node], branch: Node, code: Node
) -> Handling | None:
    if not _is_about_400(trip, branch, code):
        return None
    resends = _resends(trip, site, sites, code)
    later = [s for s in sites if s.scope is site.scope and s.order > code.order]
    later += [
        c.site for c in trip.calls if c.site.scope is site.scope and c.site.order > code.order
    ]
    loops = any(code in extent(loop) for loop in loops_around(site))
    gives_up = leaves(code, (n.Return, n.Raise, n.Break)) and not code.find(n.Continue)
    if not resends and (gives_up or not (later or loops)):
        return None
    if choice := forgotten_drop_block(trip, code, site, resends):
        what = "`drop_block` is set for this retry only"
        return Handling("recovery forgotten", choice.at, what)
    requesting = [s.scope for s in sites]
    codes = [code, *(h for h in trip.helpers(code)[1:] if h not in requesting)]
    if change := _drops_thinking(trip, codes, site, resends):
        if _is_reported(trip, code, change, site, resends) or _caller_reports(code):
            return None
        what = "a 400 is retried without thinking, and nothing is logged"
        return Handling("silent retry", (branch if resends or later else change).at, what)
    if n.last_name(branch) == "BadRequestError" and _is_same_body(code, site, resends):
        what = "a 400 is caught and the same body is sent again"
        return Handling("same body retried", branch.at, what)
    return None


def _sites(trip: RoundTrip, site: Node) -> list[Node]:
    """The request, and the calls that lead to it."""
    found = level = [site]
    for _ in range(_CALLER_DEPTH):
        functions = dict.fromkeys(s.scope for s in level)
        level = [
            caller
            for function in functions
            if isinstance(function, n.Function)
            for caller in _callers(trip, function)
            if caller not in found
        ]
        found = found + level
    return found


def _callers(trip: RoundTrip, function: n.Function) -> Iterator[Node]:
    graph = trip.graph
    yield from [function] if function.is_lambda else ()
    yield from (link.site for link in graph.callers(function))
    for link in (link for each in function.decorators for link in graph.callees(each)):
        wrapped = {p.name for f in link.function.find(n.Function) for p in f.parameters[:1]}
        names = (x for x in link.function.find(n.Name) if x.name in wrapped - {"self"})
        yield from filter(None, map(called, names))


def _failure_branches(site: Node) -> Iterator[tuple[Node, Node]]:
    """What is caught or tested, and the code that then runs."""
    for outer in site.ancestors():
        if isinstance(outer, n.Try) and site in outer.body:
            yield from ((h.caught or h, h.body) for h in outer.handlers)
    statement = site.statement
    after = statement.kids[-1].kids if isinstance(statement, n.With) else statement.parent.kids
    for each in (s for s in after if isinstance(s, n.If) and s.order > site.order):
        for arm in each.arms:
            if arm.test and any(c.value == 400 for c in arm.test.find(n.Const)):
                yield arm.test, arm.body


def _is_about_400(trip: RoundTrip, branch: Node, code: Node) -> bool:
    tests = [arm.test for arm in code.find(n.Arm) if arm.test]
    tests += [a.value for a in code.find(n.Assign) if a.value.find(n.Compare)]
    tests += [] if isinstance(branch, n.Handler) else [branch]
    for node in (x for test in tests for each in trip.helpers(test) for x in each.walk()):
        word = str(node.label)
        if _BAD_REQUEST.search(word) or (type(node) is n.Const and _ABOUT_THINKING.search(word)):
            return True
    return False


def _resends(trip: RoundTrip, site: Node, sites: list[Node], code: Node) -> list[n.Call]:
    sending = {*(s.scope for s in sites), *(k.function for k in trip.graph.callees(site))}
    return [
        call
        for call in code.find(n.Call)
        if any(call is each.site for each in trip.calls)
        or (isinstance(site, n.Call) and call.callee.form == site.callee.form)
        or any(link.function in sending for link in trip.graph.callees(call))
    ]


def _drops_thinking(
    trip: RoundTrip, codes: list[Node], site: Node, resends: list[n.Call]
) -> Node | None:
    """The statement of the handler that strips thinking or switches it off."""
    filters = [f.node for f in trip.replies.thinking_filters]
    for statement in sorted(codes[0].walk(), key=lambda each: each.order):
        if not isinstance(statement, (n.Do, n.Assign, n.Delete, n.Return, n.For)):
            continue
        parts = [part for part in trip.helpers(statement) if part is statement or part in codes]
        if any(node in part for part in parts for node in filters):
            return statement
        if any(_switches_off(node) for part in parts for node in part.walk()):
            return statement
        if _drops_extra_body(statement, codes[0]):
            return statement
        if isinstance(statement, n.Assign) and _is_switch(trip, statement, site.scope):
            return statement
    asked = isinstance(site, n.Call) and THINKING in site.keywords
    return next(
        (c for c in resends if asked and THINKING not in c.keywords and not c.spreads), None
    )


def _is_off(value: Node | None) -> bool:
    words = {x.label for x in value.walk()} if value else set()
    return bool(words & {"disabled", "NOT_GIVEN", "omit"}) or (
        isinstance(value, n.Const) and not value.value
    )


def _switches_off(node: Node) -> bool:
    if isinstance(node, (n.Keyword, n.Pair)):
        key = node.name if isinstance(node, n.Keyword) else node.key.label
        return key == THINKING and _is_off(node.value)
    writes = [write for write in writes_through(node) if write.key == THINKING]
    return any(write.action in ("pop", "delete") or _is_off(write.value) for write in writes)


def _drops_extra_body(statement: Node, handler: Node) -> bool:
    """`options.pop("extra_body")` where the error names thinking, which older SDKs send there."""
    writes = (write for node in statement.walk() for write in writes_through(node))
    is_dropped = any(w.key == "extra_body" and w.action in ("pop", "delete") for w in writes)
    return is_dropped and any(
        test.named(n.Const, THINKING) for test in conditions(statement, handler)
    )


def _is_switch(trip: RoundTrip, statement: n.Assign, function: Node) -> bool:
    """Whether it sets a flag under which the request asks for no thinking, or sends none."""
    flag, value = statement.targets[0], statement.value
    if not isinstance(value, n.Const) or not isinstance(value.value, bool | None):
        return False
    if value.value is True and _WITHOUT_THINKING.fullmatch(n.last_name(flag)):
        return any(not is_target(use) for use in function.named(Node, n.last_name(flag)))
    takers = filter(None, map(lookups.handed_to, function.named(n.Name, n.last_name(flag))))
    converters = [code for call in takers for code in trip.helpers(call, 2)[1:]]
    optional = (each.node for each in trip.replies.thinking_filters if not each.always)
    if any(node in code for node in optional for code in converters):
        return True
    for code in trip.helpers(function, 1):
        reads = [x for x in code.walk() if x.form == flag.form and not is_target(x)]
        words = code.named(Node, THINKING)
        keys = [
            x
            for x in words
            if type(x) is n.Keyword or type(x.parent) is n.Pair or is_target(x.parent)
        ]
        for read, key in ((read, key) for read in reads for key in keys):
            if Simulation(trip.graph, read, value.value).runs(key, key.scope) is False:
                return True
    return False


def _is_reported(
    trip: RoundTrip, handler: Node, change: Node, site: Node, resends: list[n.Call]
) -> bool:
    """Only by code that runs along with the change, and not on a branch for another error."""
    flow = trip.graph.scopes.flow(site.scope)
    next_try = [site, *(x.target if isinstance(x, n.For) else x for x in loops_around(site))]
    replies = {x.name for call in resends for x in call.statement.find(n.Bind)}

    def goes_with_it(node: Node) -> bool:
        pairs = ((node, change), (change, node))
        return node in change or any(flow.reaches(*pair, next_try) for pair in pairs)

    events = (x for x in handler.find(n.Yield) if replies.isdisjoint(y.label for y in x.walk()))
    calls = [call for call in handler.find(n.Call) if call not in resends and goes_with_it(call)]
    helpers = (code for call in calls for code in trip.helpers(call)[1:] if site not in code)
    is_told = any(REPORTS.fullmatch(call.name) for call in calls)
    return is_told or any(map(goes_with_it, events)) or any(map(_reports, helpers))


def _reports(code: Node) -> bool:
    return bool(code.find(n.Yield)) or any(REPORTS.fullmatch(c.name) for c in code.find(n.Call))


def _caller_reports(code: Node) -> bool:
    """A flag that the handler sets on an object, or hands back, lets other code report it."""
    error = n.last_name(code.parent.target) if isinstance(code.parent, n.Handler) else None
    returned = [kid for r in code.find(n.Return) if r.value for kid in r.value.kids]
    if any(kid.label is True or (error and kid.label == error) for kid in returned):
        return True
    stores: list[n.Assign | n.Augment] = [*code.find(n.Assign), *code.find(n.Augment)]
    flags = [n.last_name(s.kids[0]) for s in stores if s.value.label in (True, error or True)]
    for read in (x for name in flags for x in code.tree.named(Node, name) if x not in code):
        arm = read.enclosing(n.Arm)
        if arm and arm.test and read in arm.test and _reports(arm.body):
            return True
        if isinstance(read.parent, (n.Tuple, n.Keyword, n.Pair)) and read.enclosing(n.Return):
            return True
    return False


def _is_same_body(code: Node, site: Node, resends: list[n.Call]) -> bool:
    if any(call.form != site.form for call in resends):
        return False
    others = [c for c in code.find(n.Call) if not any(c in call for call in resends)]
    if any(not REPORTS.fullmatch(c.name) and c.name not in ("sleep", "str", "min") for c in others):
        return False
    names = {name.name for name in site.find(n.Name)}
    changes = (s.kids[0] for s in code.walk() if isinstance(s, (n.Assign, n.Augment, n.Delete)))
    if any(n.last_name(target.walk()[0]) in names for target in changes):
        return False
    if resends:
        return True
    loop = next(iter(loops_around(site)), None)
    if not isinstance(loop, n.For) or any(b.name in names for b in loop.target.find(n.Bind)):
        return False
    return n.last_name(loop.source) == "range" and leaves(
        site.statement.parent, (n.Return, n.Break)
    )
