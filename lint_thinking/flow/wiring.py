"""Python's semantics, written once: the edges that each kind of node adds to the graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lint_thinking.flow import library
from lint_thinking.flow.calls import Calls
from lint_thinking.flow.cells import Cell, Op, Place, Token
from lint_thinking.flow.linking import Access, CallSite, Linker
from lint_thinking.flow.loops import filling_loop, mapping_copied, walked_by
from lint_thinking.flow.tokens import Propagation
from lint_thinking.syntax import nodes as n
from lint_thinking.syntax.fields import (
    ANY,
    ITEM,
    MUTATORS,
    Write,
    called,
    entries_of,
    is_target,
    key_of,
    writes_through,
)
from lint_thinking.syntax.nodes import Node
from lint_thinking.syntax.scopes import assigned, binder
from lint_thinking.syntax.tree import remembered


class Wiring:
    def __init__(self, flow: Propagation, linker: Linker, calls: Calls) -> None:
        self._flow, self._linker, self._calls = flow, linker, calls
        self._graph, self._connect = flow.graph, flow.connect
        #: Attribute reads and stores, whose edges depend on what their base turns out to be.
        self.accesses: list[Access] = []
        #: The objects that are changed in place, and under which key.
        self.written: list[tuple[Cell, str]] = []
        self._handlers: dict[type, Callable[[Any], None]] = {
            n.Name: self._name, n.Bind: self._bind, n.Attribute: self._attribute,
            n.Index: self._index, n.Slice: self._slice, n.Call: self._call,
            n.List: self._display, n.Tuple: self._display, n.Set: self._display,
            n.Dict: self._dict, n.Comprehension: self._comprehension, n.Clause: self._loop,
            n.For: self._loop, n.IfExp: self._either, n.BoolOp: self._either,
            n.Binary: self._binary, n.Text: self._computed, n.Compare: self._computed,
            n.Not: self._computed, n.Negative: self._computed, n.Other: self._computed,
            n.Walrus: self._walrus, n.Assign: self._assign, n.Augment: self._augment,
            n.Return: self._return, n.Yield: self._yield, n.YieldFrom: self._yield,
            n.WithItem: self._with, n.Case: self._case, n.Function: self._function,
            n.Class: self._class, n.Parameter: self._parameter,
        }  # fmt: skip

    def wire(self, node: Node) -> None:
        if handler := self._handlers.get(type(node)):
            handler(node)

    # Names

    def _name(self, use: n.Name | n.Bind) -> None:
        scopes, symbols = self._graph.scopes, self._graph.symbols
        bindings = scopes.reaching(use)
        if not bindings:
            undefined = Token("library", name=use.name)
            self._linker.take_symbols(symbols.starred(use.tree, use.name) or [undefined], use)
            return
        home = scopes.owner(bindings[0])
        if isinstance(home, n.Scope) and home is not use.scope:
            values = [b for b in bindings if isinstance(b, (n.Bind, n.Parameter))]
            if values:
                self._connect(self._graph.variable(home, use.name), use, Op.SAME, use)
            bindings = [binding for binding in bindings if binding not in values]
        for binding in bindings:
            if isinstance(binding, n.Alias):
                self._linker.take_symbols(symbols.imported(binding), use)
            elif binding is not use:
                self._connect(binding, use, Op.SAME, use)

    def _bind(self, binding: n.Bind | n.Parameter) -> None:
        owner = self._graph.scopes.owner(binding)
        if isinstance(owner, n.Class):
            place = self._graph.classes.field(owner, binding.name)
            self._connect(binding, place, Op.SAME, binding)
            if owner.bases and self._graph.classes.inherits(owner, *library.ENUMS):
                self._flow.give(place, Token("instance", owner))
        elif isinstance(owner, n.Module) or (isinstance(owner, n.Scope) and _nests(owner.body)):
            self._connect(binding, self._graph.variable(owner, binding.name), Op.SAME, binding)

    def _parameter(self, parameter: n.Parameter) -> None:
        self._bind(parameter)
        function = parameter.function
        if parameter.default:
            self._connect(parameter.default, parameter, Op.SAME, parameter)
        if parameter is function.receiver and (cls := function.owner):
            if function.has_decorator("classmethod"):
                for each in self._graph.classes.subtypes(cls):
                    self._flow.give(parameter, Token("class", each))
            else:
                self._flow.give(parameter, Token("subtype", cls))

    def _function(self, function: n.Function) -> None:
        self._flow.give(function, Token("function", function))
        handed = Place("temporary", function)
        for decorator in function.decorators:
            self._flow.give(handed, Token("function", function, decorated=True))
            self._linker.invoke(decorator, CallSite(decorator, [handed]))
            registry = decorator.callee if isinstance(decorator, n.Call) else decorator
            if isinstance(registry, n.Attribute) and registry.name == "register":
                # `@convert.register` makes this one of the bodies of `convert`.
                for generic in self._graph.symbols.of(registry.base):
                    if isinstance(generic, n.Function):
                        self._flow.give(generic, Token("function", function))

    def _class(self, cls: n.Class) -> None:
        self._flow.give(cls, Token("class", cls))
        for decorator in cls.decorators:
            self._linker.invoke(decorator, CallSite(decorator, [cls]))

    # Reads and writes of parts

    def _attribute(self, node: n.Attribute) -> None:
        if node.name == "__dict__":
            self._connect(node.base, node, Op.SAME, node)
        elif not is_target(node) or isinstance(node.parent, n.Augment):
            self._access(Access(node, node.base, node.name))
        if node.name == "append" and not called(node):
            self._flow.give(node, Token("appender", node))
        self._writes(node.base)

    def _access(self, access: Access) -> None:
        self.accesses.append(access)
        self._linker.access(access)

    def _index(self, node: n.Index) -> None:
        if not is_target(node) or isinstance(node.parent, n.Augment):
            key = self._graph.symbols.key_of(node.key)
            self._connect(
                node.base, node, Op.GET, node, ITEM if self._is_position(node.key) else key
            )
            if key == ANY:
                self._connect(node.key, node, Op.DERIVE, node)
            self._special(node, node.base, "__getitem__", node)
        self._writes(node.base)

    def _is_position(self, key: Node) -> bool:
        """A number that is counted or computed, as against the key of a mapping."""
        bindings = self._graph.scopes.reaching(key) if isinstance(key, n.Name) else []
        loops = (binder(each) for each in bindings if each is each.parent.kids[0])
        counted = (loop.source for loop in loops if isinstance(loop, (n.For, n.Clause)))
        return any(n.last_name(source) in ("range", "enumerate") for source in counted) or any(
            isinstance(each, n.Negative) or (isinstance(each, n.Binary) and each.operator == "-")
            for each in (key, *map(assigned, bindings))
        )

    def _slice(self, node: n.Slice) -> None:
        if not is_target(node):
            self._connect(node.base, node, Op.COPY, node)
        self._writes(node.base)

    def _writes(self, base: Node) -> None:
        for write in writes_through(base):
            self.written.append((base, ANY if write.action == "clear" else write.key))
            if write.value:
                self._write(write, write.value)

    def _write(self, write: Write, value: Node) -> None:
        base, node, access = write.base, write.node, write.base.parent
        if write.action == "augment":
            value = node
        if write.merges:
            self._connect(value, base, Op.COPY, node, mutates=True)
        elif isinstance(access, n.Attribute) and not called(access):
            self._access(Access(access, base, write.key, value))
        else:
            if isinstance(access, n.Call) and write.key != ANY:  # `setattr`
                self._linker.access(Access(access, base, write.key, value))
            loop = node.enclosing(n.For)
            copied = loop and write.where and mapping_copied(write.where, value, loop)
            if copied:
                self._connect(copied, base, Op.COPY, node, mutates=True)
            else:
                key = (
                    self._graph.symbols.key_of(write.where)
                    if write.key == ANY and write.where
                    else write.key
                )
                self._connect(value, base, Op.PUT, node, key, mutates=True)
        if write.action in ("append", "extend", "insert"):
            self._fill(base, node)

    def _fill(self, output: Node, node: Node) -> None:
        if loop := filling_loop(self._graph.scopes, output):
            for source in walked_by(loop):
                self._connect(source, output, Op.MAP, node, mutates=True)

    def _special(
        self, site: Node, receiver: Node, name: str, result: Cell | None, given: Sequence[Node] = ()
    ) -> None:
        if name in self._graph.classes.definers:
            call = CallSite(site, given, result=result)
            self._flow.listen(receiver, partial(self._linker.call_method, call, receiver, name))

    def _call(self, call: n.Call) -> None:
        self._calls.wire(call)
        if call.name == "setattr" and call.arguments:
            self._writes(call.arguments[0])
        elif call.name in ("list", "tuple", "iter") and call.arguments:
            self._special(call, call.arguments[0], "__iter__", call)
        elif isinstance(call.parent, n.Do) and call.name not in MUTATORS:
            # `add_turn(output, message)` in a loop over messages.
            for argument in call.positional:
                bindings = self._graph.scopes.reaching(argument) if type(argument) is n.Name else []
                if any(isinstance(assigned(binding), n.List) for binding in bindings):
                    self._fill(argument, call)

    # Expressions that build a value

    def _display(self, node: n.Display) -> None:
        if is_target(node) or (isinstance(node.parent, n.Clause) and node is node.parent.target):
            return
        # `turns + (reply,)` is a sequence, and its items have no fixed positions.
        is_joined = isinstance(node.parent, (n.Binary, n.Augment)) and node.parent.operator == "+"
        is_open = is_joined or any(isinstance(kid, n.Star) for kid in node.kids)
        positional = isinstance(node, n.Tuple) and not is_open
        for position, item in enumerate(node.kids):
            if isinstance(item, n.Star):
                self._connect(item.value, node, Op.COPY, node)
            else:
                self._connect(item, node, Op.PUT, node, str(position) if positional else ITEM)

    def _dict(self, node: n.Dict) -> None:
        written = entries_of(node)
        for entry in node.entries:
            if isinstance(entry, n.Spread):
                later = frozenset(key for key, v in written.items() if v.order > entry.order)
                self._connect(entry.value, node, Op.COPY, node, hides=later)
            else:
                self._connect(
                    entry.value, node, Op.PUT, node, self._graph.symbols.key_of(entry.key)
                )

    def _comprehension(self, node: n.Comprehension) -> None:
        element = node.element
        if not isinstance(element, n.Pair):
            self._connect(element, node, Op.PUT, node, ITEM)
            for source in walked_by(node.clauses[0]):
                self._connect(source, node, Op.MAP, node)
        elif copied := mapping_copied(element.key, element.value, node.clauses[0]):
            self._connect(copied, node, Op.COPY, node)
        else:
            self._connect(element.value, node, Op.PUT, node, key_of(element.key))

    def _either(self, node: n.IfExp | n.BoolOp) -> None:
        for choice in (node.body, node.otherwise) if isinstance(node, n.IfExp) else node.kids:
            tested_only = isinstance(node, n.BoolOp) and node.operator == "and"
            op = Op.DERIVE if tested_only and choice is not node.kids[-1] else Op.SAME
            self._connect(choice, node, op, node)

    def _binary(self, node: n.Binary) -> None:
        for operand in node.kids:
            self._connect(operand, node, Op.COPY if node.operator in "+|" else Op.DERIVE, node)

    def _computed(self, node: Node) -> None:
        asks = isinstance(node, n.Compare) and node.operator.endswith("in")
        if asks and (key := key_of(node.kids[0])).isidentifier():  # `"system" in options`
            self._flow.chain(node.kids[1], [(Op.GET, key), library.DERIVE], node, node)
        for operand in () if asks and key.isidentifier() else node.kids:
            if not isinstance(operand, n.Const):
                self._connect(operand, node, Op.DERIVE, node)
            if isinstance(node, n.Text) and isinstance(operand, (n.Name, n.Attribute)):
                self._special(operand, operand, "__str__", node)

    # Assignments

    def _store(
        self, source: Cell, target: Node, node: Node, op: Op = Op.SAME, key: str = ""
    ) -> None:
        self._connect(source, target, op, node, key)
        self._unpack(target, node)

    def _unpack(self, target: Node, node: Node) -> None:
        if not isinstance(target, n.Display):
            return
        starred = any(isinstance(kid, n.Star) for kid in target.kids)
        for position, kid in enumerate(target.kids):
            if isinstance(kid, n.Star):
                self._connect(target, kid.value, Op.COPY, node)
            else:
                self._store(target, kid, node, Op.GET, ITEM if starred else str(position))

    def _assign(self, node: n.Assign) -> None:
        for target in node.targets:
            self._store(node.value, target, node)

    def _walrus(self, node: n.Walrus) -> None:
        self._connect(node.value, node.target, Op.SAME, node)
        self._connect(node.target, node, Op.SAME, node)

    def _augment(self, node: n.Augment) -> None:
        target, joins = node.target, node.operator in "+|"
        if isinstance(target, n.Bind):
            self._name(target)
        else:
            self._connect(target, node, Op.SAME, node)
        self._special(node, target, "__iadd__", None, [node.value])
        new = target if isinstance(target, n.Bind) else node
        self._connect(node.value, new, Op.COPY if joins else Op.DERIVE, node)
        if joins and not isinstance(node.value, (n.Text, n.Const)) and not self._is_scalar(target):
            op = Op.COPY if isinstance(node.value, (n.List, n.Comprehension, n.Dict)) else Op.EXTEND
            self._connect(node.value, target, op, node, mutates=True)
            self._fill(target, node)

    def _is_scalar(self, variable: Node) -> bool:
        """`total = 0` or `text = ""`, which `+=` replaces and does not change in place."""
        bindings = self._graph.scopes.reaching(variable) if isinstance(variable, n.Bind) else []
        first = [assigned(each) for each in bindings if not isinstance(each.parent, n.Augment)]
        return bool(first) and all(isinstance(x, n.Const) and x.value is not None for x in first)

    def _loop(self, loop: n.For | n.Clause) -> None:
        self._store(loop.source, loop.target, loop, Op.GET, ITEM)
        for name in ("__iter__", "__aiter__"):
            if name in self._graph.classes.definers:
                items = Place("temporary", loop)
                self._special(loop.source, loop.source, name, items)
                self._connect(items, loop.target, Op.GET, loop, ITEM)
        for name in ("__next__", "__anext__"):
            if name in self._graph.classes.definers:
                self._special(loop.source, loop.source, name, loop.target)

    def _with(self, item: n.WithItem) -> None:
        if item.target:
            self._store(item.value, item.target, item)
        for name in ("__enter__", "__aenter__"):
            self._special(item, item.value, name, item.target)
        for name in ("__exit__", "__aexit__"):
            self._special(item, item.value, name, None)

    def _case(self, case: n.Case) -> None:
        self._connect(case.subject, case.pattern, Op.SAME, case)
        for pattern in case.pattern.walk():
            if isinstance(pattern, (n.CapturePattern, n.OrPattern)):
                parts = [(kid, Op.SAME, "") for kid in pattern.kids]
            elif isinstance(pattern, n.SequencePattern):
                parts = [(kid, Op.GET, str(i)) for i, kid in enumerate(pattern.kids)]
            elif isinstance(pattern, n.MappingPattern):
                parts = [(pair.value, Op.GET, key_of(pair.key)) for pair in pattern.pairs]
            elif isinstance(pattern, n.ClassPattern):
                parts = [(each.value, Op.GET, each.name) for each in pattern.keywords]
                unnamed = [kid for kid in pattern.kids[1:] if not isinstance(kid, n.Keyword)]
                for cls in self._graph.classes.named_by(pattern.cls):
                    fields = self._graph.classes.declared_fields(cls)
                    parts += [(kid, Op.GET, f) for kid, f in zip(unnamed, fields, strict=False)]
            else:
                continue
            for part, op, key in parts:
                self._connect(pattern, part, op, case, key)

    # Results

    def _return(self, node: n.Return) -> None:
        if node.value and isinstance(node.scope, n.Function):
            self._connect(node.value, self._graph.result(node.scope), Op.SAME, node)

    def _yield(self, node: n.Yield | n.YieldFrom) -> None:
        function = node.scope
        if node.value is None or not isinstance(function, n.Function):
            return
        result = self._graph.result(function)
        if isinstance(node, n.YieldFrom):
            self._connect(node.value, result, Op.COPY, node)
            self._connect(node.value, node, Op.SAME, node)
        elif function.has_decorator(*library.CONTEXT_MANAGERS):
            self._connect(node.value, result, Op.SAME, node)
        else:
            self._connect(node.value, result, Op.PUT, node, ITEM)
            loop = node.enclosing(n.For)
            for source in walked_by(loop) if loop and not loop.enclosing(n.For) else ():
                self._connect(source, result, Op.MAP, node)


@remembered
def _nests(body: Node) -> bool:
    return bool(body.find(n.Function) or body.find(n.Class))
