"""Whether code can run between two requests of one conversation."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import IntEnum

from lint_thinking.flow.cells import Link, Place, node_of
from lint_thinking.flow.classes import CONSTRUCTORS, is_constructor
from lint_thinking.flow.library import CACHES
from lint_thinking.flow.thunks import thunk_parameter
from lint_thinking.map.beginnings import Beginnings, made_here
from lint_thinking.map.callers import Callers
from lint_thinking.map.history import History
from lint_thinking.map.messages import may_add_a_reply, returns_text
from lint_thinking.map.once import runs_once
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.control import loops_around
from lint_thinking.syntax.fields import called, root_of
from lint_thinking.syntax.nodes import Node

#: Decorators of a command line's entry points, which run once in a process.
_COMMAND_LINES = ("command", "group", "callback", "main")
#: How programs name what runs when the user does something.
_HANDLER = re.compile(r"(?i)^_*(cmd|command|handle|on|do|action|slash)_|command|^_*(toggle|cycle)")


class Late(IntEnum):
    NO = 0
    #: Nothing in the project runs it, so it is up to the callers outside.
    PERHAPS = 1
    YES = 2


#: A node, whether a stored reply is still to be found before it and a request after it, and the
#: variable that holds the changed object.
_Question = tuple[Node, bool, bool, n.Name | None]


class Timing(Callers):
    def __init__(self, history: History) -> None:
        super().__init__(history)
        self.beginnings = Beginnings(history)
        self._shared = (
            history.foreign
            or history.projected
            or any(isinstance(h.cell, Place) for h in history.homes)
            or _is_kept_in_a_closure(history)
        )
        self._is_open = False
        self._reachable: dict[tuple[Node, tuple[Node, ...]], set[Node]] = {}
        #: By scope, the calls that send the history and those that add a reply to it.
        self.sends = self._with_callers([*_sending(history), *self._gate_sites], True)
        self.stores = self._with_callers([s.node for s in history.stores], False) or self.sends
        self._answers: dict[_Question, Late] = {}
        self._kept: dict[Node, bool] = {}
        self._cycles: dict[Node, bool] = {}

    def _with_callers(self, sites: Iterable[Node], sending: bool) -> dict[n.Scope, set[Node]]:
        found: dict[n.Scope, set[Node]] = defaultdict(set)
        work = list(sites)
        first = set(work)
        while work:
            site = work.pop()
            scope = site.scope
            if site in found[scope]:
                continue
            found[scope].add(site)
            if (self._shared and not sending) or self._reaches(scope, site, scope):
                links = self.callers(scope)
                adds = not sending and site in first and scope not in self.sends
                likely = [link for link in links if not self.is_long_shot(link)]
                replies = [link for link in likely if not adds or self._may_add_a_reply(link)]
                work += (link.site for link in replies)
                self._is_open |= sending and self._is_entry(scope, links)
        return dict(found)

    def _may_add_a_reply(self, link: Link) -> bool:
        signed = self._history.signed
        is_given_one = signed is not None and any(map(signed.has, link.arguments.values()))
        return is_given_one or may_add_a_reply(self._graph, link)

    def _is_entry(self, scope: n.Scope, links: list[Link]) -> bool:
        return isinstance(scope, n.Function) and all(link.deferred for link in links)

    def _reaches(
        self, first: Node, second: Node, scope: n.Scope, more: Iterable[Node] = ()
    ) -> bool:
        """With no new conversation begun in between. The scope is its entry; its body, its exit."""
        flow = self._graph.scopes.flow(scope)
        start = flow.entry if first is scope else flow.step_of(first)
        end = flow.exit if second is scope.body else flow.step_of(second)
        key = (start, tuple(more))
        if key not in self._reachable:
            barriers = {flow.step_of(node) for node in (*self.beginnings.within(scope), *more)}
            self._reachable[key] = flow.after([start], barriers)
        return end in self._reachable[key]

    def repeats(self, site: Node) -> bool:
        """Whether a call that sends can come after an earlier reply was stored."""
        if (agent := self._history.agent) and site in agent.runs and not agent.continues:
            return False
        given = [edge.source for edge in self._history.gates if edge.node is site]
        if given and all(
            isinstance(each, Node) and self.beginnings.is_new_list(each) for each in given
        ):
            return False
        if self.beginnings.has_a_new_key(site, self.sends.get(site.scope, ())):
            return False
        return self._ask((site, True, False, None)) is not Late.NO

    def between(self, node: Node, changed: Node | None = None) -> Late:
        """`changed` is the object that the node changes; one that is just being made is spared."""
        return self._ask((node, True, True, root_of(changed) if changed else None))

    def in_cycle(self, node: Node) -> bool:
        """Whether it falls between a stored reply and a request within its own function."""
        if node not in self._cycles:
            self._cycles[node] = self._is_after(node, []) and self._is_before(node, [])
        return self._cycles[node]

    def is_carried_over(self, write: Node, rivals: Iterable[Node]) -> bool:
        """Whether a write in a sending loop takes the place of a value from before the loop."""
        sends = self.sends.get(write.scope, ())
        loops = [loop for loop in loops_around(write) if any(site in loop for site in sends)]
        return self.in_cycle(write) and any(
            not self.in_cycle(each) or any(each not in loop for loop in loops[-1:])
            for each in rivals
        )

    def follows(self, first: Node, second: Node) -> bool:
        """Whether two calls of one function can send one after the other, with a reply between."""
        scope, flow = first.scope, self._graph.scopes.flow(first.scope)
        return any(
            (flow.step_of(store) is flow.step_of(first) or self._reaches(first, store, scope))
            and ((store in second and store is not second) or self._reaches(store, second, scope))
            for store in self.stores.get(scope, ())
        )

    def follows_failure(self, node: Node) -> bool:
        """Whether it is in the handler of a failed request."""
        handler, sends = node.enclosing(n.Handler), self.sends.get(node.scope, ())
        return handler is not None and any(site in handler.parent for site in sends)

    def keeps_reply(self, node: Node) -> bool:
        """Whether the reply to the request that is made at or after a node joins the history.

        reply = ask([*turns, reminder])
        turns.append(reply)  # Kept. A summary that is only printed is not.
        """
        if node not in self._kept:
            seen, work = {node}, [node]
            is_seen = bool(self._history.stores) and not self._history.projected
            kept = not is_seen and not returns_text(self._graph, node.scope)
            while work and not kept and self._history.stores:
                kept, callers = self._stores_next(work.pop())
                work += [site for site in callers if site not in seen]
                seen.update(callers)
            self._kept[node] = kept
        return self._kept[node]

    def _stores_next(self, node: Node) -> tuple[bool, list[Node]]:
        """Whether a store follows the next request in this function, or else where to look on."""
        scope = node.scope
        flow = self._graph.scopes.flow(scope)
        sends = {flow.step_of(site) for site in self.sends.get(scope, ())}
        stores = {flow.step_of(site) for site in self.stores.get(scope, ()) if site is not node}
        here = flow.step_of(node)
        sent = {here} if here in sends else flow.after([here], sends) & sends
        # Another call in a handler is a second try of the same request.
        others = {step for step in sends - sent if not step.enclosing(n.Handler)}
        following = flow.after(sent or [here], others | sent)
        if sent and stores & (sent | (following - others)):
            return True, []
        if sent and self._history.replays and returns_text(self._graph, scope):
            return False, []
        signed = self._history.signed
        if (
            sent
            and signed
            and isinstance(scope, n.Function)
            and scope not in self._history.carriers
            and not signed.has(self._graph.result(scope))
            and not thunk_parameter(scope)
        ):
            return False, []  # The reply does not leave this function.
        return False, [link.site for link in self.callers(scope)] if flow.exit in following else []

    def _is_after(self, node: Node, barriers: list[Node]) -> bool:
        return any(
            (store in node and store is not node and node in self.sends.get(node.scope, ()))
            or self._reaches(store, node, node.scope, barriers)
            or self._awaits_store(node, store, barriers)
            for store in self.stores.get(node.scope, ())
        )

    def _awaits_store(self, node: Node, store: Node, barriers: list[Node]) -> bool:
        """Whether it runs once a reply has come, and just before that reply is stored."""
        scope, sends = node.scope, self.sends.get(node.scope, set())
        if node in store or store in sends or any(node in site for site in sends):
            return False
        is_answered = any(self._reaches(site, node, scope, barriers) for site in sends)
        return is_answered and self._reaches(node, store, scope, [*barriers, *sends])

    def continues(self, function: n.Scope) -> bool:
        """Whether a function can send a history that it did not begin itself."""
        return any(self._reaches(function, site, function) for site in self.sends.get(function, ()))

    def is_resumable(self, function: n.Scope) -> bool:
        """Whether a caller could run it again, to send a history that lives on in an object."""
        is_public = not function.name.startswith("_") and function in self.stores
        return self._shared and is_public and self.continues(function)

    def _is_like_the_holder(self, made: Node) -> bool:
        owners = {node_of(home.cell) for home in self._history.homes}
        return not owners.isdisjoint(self._graph.classes_of(made))

    def late_calls(self, node: Node, depth: int = 3) -> list[Node]:
        """The calls, nearest first, by which a node's function runs during the conversation."""
        found: list[Node] = []
        level = [node]
        for _ in range(depth):
            scopes = dict.fromkeys(each.scope for each in level if not self.in_cycle(each))
            sites = (link.site for scope in scopes for link in self.callers(scope))
            level = [site for site in sites if site not in found and self.between(site)][:3]
            found += level
        return found

    def _is_unrelated(self, made: Node) -> bool:
        """Whether a new object is only ever asked to do things that neither send nor store."""
        scope = made.scope
        events = self.sends.get(scope, ())
        uses = [use for use in scope.body.find(n.Name) if use.name == made.label]
        return (
            bool(events)
            and isinstance(scope, n.Function)
            and all(
                called(use.parent) and not any(use in event for event in events) for use in uses
            )
        )

    def _is_before(self, node: Node, barriers: list[Node]) -> bool:
        return any(
            (node in site and node is not site) or self._reaches(node, site, node.scope, barriers)
            for site in self.sends.get(node.scope, ())
        )

    def _ask(self, question: _Question) -> Late:
        if question not in self._answers:
            best, seen, work = Late.NO, {question}, [question]
            while work and best is not Late.YES:
                answer, more = self._consider(*work.pop())
                best = max(best, answer)
                for each in more:
                    if each in self._answers:
                        best = max(best, self._answers[each])
                    elif each not in seen:
                        seen.add(each)
                        work.append(each)
            self._answers.update(dict.fromkeys(seen if best is Late.NO else [question], best))
        return self._answers[question]

    def _consider(
        self, node: Node, after: bool, before: bool, subject: n.Name | None
    ) -> tuple[Late, list[_Question]]:
        """What a node's own function says, and the questions that are left for its callers.

        def set_mode(self, mode):
            self.mode = mode  # No request here, so each caller is asked in its turn.
        """
        graph, scope = self._graph, node.scope
        if runs_once(graph, node, self._history.is_lasting):
            return Late.NO, []
        flow = graph.scopes.flow(scope)
        if after and flow.step_of(node) in map(flow.step_of, self.beginnings.within(scope)):
            return Late.NO, []
        bindings = graph.scopes.reaching(subject) if subject else []
        if isinstance(scope, n.Function) and is_constructor(scope) and scope.receiver in bindings:
            return Late.NO, []
        made = [b for b in bindings if b.scope is scope and made_here(graph, b)]
        barriers: list[Node] = [*made] if len(made) == len(bindings) else []
        if (
            barriers
            and all(map(self._is_unrelated, barriers))
            and self._is_like_the_holder(barriers[0])
        ):
            return Late.NO, []
        after = after and not self._is_after(node, barriers)
        before = before and not self._is_before(node, barriers)
        if not after and not before:
            return Late.YES, []
        if after and not self._reaches(scope, node, scope, barriers):
            return Late.NO, []
        if before and not self._reaches(node, scope.body, scope):
            return Late.NO, []
        if not isinstance(scope, n.Function):
            return self._at_top(node), []
        if scope.has_decorator(*CACHES):
            return Late.NO, []
        links = self.callers(scope)
        more = [(link.site, after, before, _handed(link, bindings)) for link in links]
        return max(self._as_entry(scope, links), self._in_unseen_loop(node)), more

    def _at_top(self, node: Node) -> Late:
        """A script that keeps its history in a library's state is run again for each turn."""
        kept = (home.cell for home in self._history.homes)
        reruns = any(isinstance(cell, Place) and cell.kind == "external" for cell in kept)
        if reruns and isinstance(node.scope, n.Module) and node.scope in self.sends:
            return Late.YES
        return self._in_unseen_loop(node)

    def _in_unseen_loop(self, node: Node) -> Late:
        """A `while` loop may well send too, by a call that could not be followed."""
        unseen = not self.sends or (self._is_open and self._shared and node.scope not in self.sends)
        looped = unseen and any(isinstance(loop, n.While) for loop in loops_around(node))
        return (Late.PERHAPS if self.sends else Late.YES) if looped else Late.NO

    def _as_entry(self, function: n.Function, links: list[Link]) -> Late:
        """What to presume of a function that is called from outside the project."""
        if function in self._history.outlets.hooks:
            return Late.YES
        handed_over = any(link.deferred and _is_registration(link) for link in links)
        is_called = any(link.site not in function for link in links)
        is_event = any(n.last_name(each).startswith("on_") for each in function.decorators)
        is_start = function.name in (*CONSTRUCTORS, "main", "__aenter__") and not is_event
        if (is_called and not handed_over) or is_start:
            return Late.NO
        if not self.sends:
            return Late.YES
        if not (self._shared and self._is_continued) or _starts_program(function):
            return Late.NO
        owner = function.owner.name if function.owner else ""
        reacts = handed_over or _HANDLER.search(function.name) or _HANDLER.search(owner)
        routed = any(isinstance(decorator, n.Call) for decorator in function.decorators)
        return Late.YES if function in self.sends or reacts or routed else Late.PERHAPS

    @property
    def _is_continued(self) -> bool:
        """Whether anything can send the history without first beginning it anew."""
        return self._is_open or any(
            self._reaches(store, site, scope) and not self.beginnings.resets(scope)
            for scope, sites in self.sends.items()
            for site in sites
            for store in self.stores.get(scope, ())
        )


def _is_kept_in_a_closure(history: History) -> bool:
    """`def create_app(): sessions = {}`, for handlers inside it that others call."""
    scopes = (home.cell.scope for home in history.homes if isinstance(home.cell, n.Bind))
    makers = {scope for scope in scopes if isinstance(scope, n.Function)}
    inner = (store.node.scope for store in history.stores if store.node.scope.scope in makers)
    return any(all(link.deferred for link in history.graph.callers(each)) for each in inner)


def _sending(history: History) -> list[Node]:
    """An agent sends when it is run, and whenever a hook hands something back."""
    agent = history.agent
    own = [call.site for call in history.calls if not agent or call.site is not agent.made]
    return [*own, *history.outlets.nodes, *(agent.runs if agent else ())]


def _is_registration(link: Link) -> bool:
    return not (isinstance(link.site, n.Call) and link.site.name in ("partial", "sorted", "run"))


def _starts_program(function: n.Function) -> bool:
    if function.owner or isinstance(function.scope, n.Function):
        return False
    return function.has_decorator(*_COMMAND_LINES) or not (
        function.parameters or function.decorators
    )


def _handed(link: Link, bindings: Iterable[Node]) -> n.Name | None:
    """The caller's variable for the object that the function has as one of these parameters."""
    for parameter in (each for each in bindings if isinstance(each, n.Parameter)):
        given = link.arguments.get(parameter)
        if parameter is link.function.receiver and isinstance(link.site, n.Call):
            given = link.site.receiver
        if given:
            return root_of(given)
    return None
