"""The edges of one call: to the project's functions, by the library table, or as a guess."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from lint_thinking.flow import library
from lint_thinking.flow.cells import Grade, Op, Place, Token
from lint_thinking.flow.linking import Access, CallSite, Linker
from lint_thinking.flow.tokens import Propagation
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import ANY, ITEM, MUTATORS, entries_of, key_of
from lint_thinking.syntax.nodes import Node


class Calls:
    def __init__(self, flow: Propagation, linker: Linker, same_data: frozenset[str]) -> None:
        self._flow, self._linker, self._graph = flow, linker, flow.graph
        clone: list[library.Effect] = [(library.RECEIVER, (library.CLONE,))]
        self._methods = library.METHODS | dict.fromkeys(same_data, clone)
        self._modelled: set[n.Call] = set()

    def wire(self, call: n.Call) -> None:
        self._linker.invoke(call.callee, CallSite.of(call))
        self._flow.listen(call.callee, partial(self._library_function, call))
        if call.receiver:
            self._method(call, call.receiver)
        if runner := library.RUNNERS.get(call.name):
            self._run(call, runner)

    def _apply(self, call: n.Call, effects: list[library.Effect]) -> None:
        self._modelled.add(call)
        for position, steps in effects:
            if position == library.EVERY:
                sources = call.positional
            elif position == library.RECEIVER:
                sources = [call.receiver] if call.receiver else []
            else:
                sources = call.positional[position : position + 1]
            for source in sources:
                if isinstance(source, n.Star):
                    self._flow.chain(source.value, (library.EACH, *steps), call, call)
                elif steps == (library.COPY,):
                    self._flow.connect(
                        source, call, Op.COPY, call, hides=frozenset(entries_of(call))
                    )
                else:
                    self._flow.chain(source, steps, call, call)
        if call.name in library.KEYWORD_BUILDERS or call.name[:1].isupper():
            self._take_keywords(call)

    def _take_keywords(self, call: n.Call) -> None:
        for name, value in call.keywords.items():
            self._flow.connect(value, call, Op.PUT, call, name)
        for mapping in call.spreads:
            self._flow.connect(mapping, call, Op.COPY, call)

    def _method(self, call: n.Call, receiver: Node) -> None:
        name, first = call.name, call.argument(0)
        if name in self._methods:
            self._apply(call, self._methods[name])
            if changes := call.keywords.get("update"):
                self._flow.connect(changes, call, Op.COPY, call)
        elif name in ("get", "pop", "setdefault"):
            self._flow.connect(
                receiver, call, Op.GET, call, self._graph.symbols.key_of(first) if first else ITEM
            )
            self._apply(call, library.LOOKUP_BY_KEY if _is_open(first) else library.LOOKUP)
        elif name == "set" and first and len(call.arguments) == 1:  # A context variable.
            self._flow.connect(first, receiver, Op.PUT, call, ITEM, mutates=True)
        elif name in library.TEXT_METHODS and not (name == "replace" and call.keywords):
            self._modelled.add(call)
            for source in (receiver, *_values(call)):
                self._flow.connect(source, call, Op.DERIVE, call)
        elif name in MUTATORS:
            self._modelled.add(call)

    def _library_function(self, call: n.Call, token: Token) -> None:
        name = token.name.rpartition(".")[2]
        if token.name in library.SETTERS and len(call.positional) == 2 and call.receiver:
            key = self._graph.symbols.key_of(call.positional[0])
            self._flow.connect(call.positional[1], call.receiver, Op.PUT, call, key, mutates=True)
        if token.kind != "library" or name not in library.FUNCTIONS:
            return
        if name in ("run", "load") and token.name.partition(".")[0] in ("subprocess", "uvicorn"):
            return
        self._apply(call, library.FUNCTIONS[name])
        first, second = call.argument(0), call.argument(1)
        if name == "super":
            self._super(call)
        elif name in ("field", "Field", "PrivateAttr", "ContextVar"):
            self._default(call, boxed=name == "ContextVar")
        elif first is None:
            return
        elif name in ("import_module", "__import__"):
            self._import(call, n.string_of(first))
        elif name == "sum" and isinstance(second, n.Display):
            self._apply(call, library.FLATTENED)
        elif name == "chain" and isinstance(first, n.Star):
            self._flow.connect(first.value, call, Op.MAP, call)
        elif name == "defaultdict":
            made = Place("temporary", call)
            self._linker.invoke(first, CallSite(call, result=made))
            self._flow.connect(made, call, Op.PUT, call, ANY)
        elif name == "partial":
            bound = replace(CallSite.of(call), positional=call.positional[1:])
            self._flow.listen(first, partial(self._linker.bind_early, bound))
        elif second and name in ("map", "reduce"):
            self._linker.apply_to_items(call, first, second, int(name == "reduce"))
            if name == "reduce" and (start := call.argument(2)):
                self._flow.connect(start, call, Op.SAME, call)
        elif second and name in ("filter", "filterfalse", "takewhile", "dropwhile"):
            item = Place("temporary", call)
            self._flow.connect(second, item, Op.GET, call, ITEM)
            self._linker.invoke(first, CallSite(call, [item]))
        elif second and name == "getattr":
            self._getattr(call, first, second)

    def _import(self, call: n.Call, module: str | None) -> None:
        """A library that is slow to load is often imported by name, when it is first needed."""
        if module and module.isidentifier():
            own = self._graph.program.resolve(module, call.tree.path)
            self._flow.give(call, Token("module" if own else "library", name=own or module))

    def _default(self, call: n.Call, boxed: bool) -> None:
        if value := call.keywords.get(library.DEFAULT):
            self._flow.connect(value, call, Op.PUT if boxed else Op.SAME, call, ITEM * boxed)
        for keyword in library.DEFAULT_FACTORIES:
            if factory := call.keywords.get(keyword):
                self._linker.invoke(factory, CallSite(call, result=call))

    def _super(self, call: n.Call) -> None:
        method, access = call.scope, call.parent
        cls = method.owner if isinstance(method, n.Function) else None
        if cls and isinstance(method, n.Function) and method.receiver:
            self._flow.connect(method.receiver, call, Op.SAME, call, receives=True)
            name = getattr(access, "name", "")
            inherited = self._graph.classes.methods(cls, name, skip=1)
            self._linker.take_methods(Access(access, call, name), Token("instance", cls), inherited)

    def _getattr(self, call: n.Call, base: Node, name: Node) -> None:
        self._apply(call, [(2, (library.SAME,))])
        self._flow.connect(base, call, Op.GET, call, key_of(name))
        if (known := n.string_of(name)) is not None:
            self._linker.access(Access(call, base, known))
        elif isinstance(name, (n.Text, n.Binary)) and (prefix := n.string_of(name.kids[0])):
            self._flow.listen(base, partial(self._dispatch, call, base, prefix))
        elif isinstance(name, n.Name):
            self._flow.listen(base, partial(self._dispatch_by_constants, call, base, name))

    def _dispatch(self, call: n.Call, base: Node, prefix: str, token: Token) -> None:
        """`getattr(self, f"do_{command}")`"""
        line = self._graph.classes.ancestry(token.node) if isinstance(token.node, n.Class) else []
        for name in {m.name for cls in line for m in cls.own(n.Function)}:
            if name.startswith(prefix):
                self._linker.member(Access(call, base, name), token)

    def _dispatch_by_constants(self, call: n.Call, base: Node, name: n.Name, token: Token) -> None:
        """`getattr(self, step)`, where the file spells the method's name as a string."""
        line = self._graph.classes.ancestry(token.node) if isinstance(token.node, n.Class) else []
        for method in (m for cls in line for m in cls.own(n.Function)):
            if any(n.string_of(node) for node in name.tree.named(Node, method.name)):
                self._linker.member(Access(call, base, method.name), token)

    def _run(self, call: n.Call, runner: library.Runner) -> None:
        function = call.keywords.get(runner.keyword) or call.argument(runner.position)
        if function is None:
            return
        if runner.arguments:
            packed, options = call.keywords.get(runner.arguments), call.keywords.get("kwargs")
            given = packed.kids if isinstance(packed, n.Display) else []
            run = CallSite(call, given, entries_of(options) if options else {})
        else:
            run = replace(CallSite.of(call), positional=call.positional[runner.position + 1 :])
        self._linker.invoke(function, run)

    def is_unknown(self, call: n.Call) -> bool:
        if call in self._modelled or self._graph.callees(call):
            return False
        return not self._graph.classes_called(call.callee)

    def guess_callbacks(self, call: n.Call) -> None:
        """A call that cannot be seen into may run a function that it is handed."""
        for argument in _values(call):
            later = [each for each in call.positional if each.order > argument.order]
            run = CallSite(call, later, call.keywords, call.spreads, call, deferred=True)
            for token in self._graph.tokens(argument):
                if isinstance(token.node, n.Function) and not token.decorated:
                    self._linker.link(run, token.node, token.filled)

    def guess_result(self, call: n.Call) -> None:
        """It may give back what it is handed, and a class keeps its keywords as fields."""
        if call.receiver:
            self._flow.connect(call.receiver, call, Op.DERIVE, call, grade=Grade.RESOLVED)
        builds = call.name[:1].isupper() or call.name in library.KEYWORD_BUILDERS
        if builds:
            self._take_keywords(call)
        for value in call.positional if builds else _values(call):
            self._flow.connect(value, call, Op.PASS, call, grade=Grade.GUESSED)


def _values(call: n.Call) -> list[Node]:
    return [*call.positional, *call.keywords.values(), *call.spreads]


def _is_open(key: Node | None) -> bool:
    return key is not None and key_of(key) == ANY
