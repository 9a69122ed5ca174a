"""For each cell, the parts of its object that any alias further on can change.

A search for changes in place would otherwise visit every use of every object that it meets:

    prompt = self.config.prompt  # Is `config` changed under `prompt`, wherever it is used?
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping

from lint_thinking.flow.cells import Cell, Edge, Op, Path
from lint_thinking.syntax.fields import ANY, ITEM

#: A set of keys is a number with a bit for each.
_EVERY_KEY = -1


class Mutability:
    """It errs towards yes: an object that is put in a container can be changed in any way."""

    def __init__(
        self,
        incoming: Mapping[Cell, list[Edge]],
        writes: Iterable[tuple[Cell, str]],
        scalars: Container[Cell],
    ) -> None:
        self._bits = {ANY: _EVERY_KEY, ITEM: 1}
        self._keys: dict[Cell, int] = {}
        keys = self._keys
        work = [(cell, self._bit(key)) for cell, key in writes]
        while work:
            cell, more = work.pop()
            old = keys.get(cell, 0)
            if not more & ~old or cell in scalars:
                continue
            new = keys[cell] = old | more
            for edge in incoming.get(cell, ()):
                if edge.mutates:
                    continue
                if edge.op is Op.SAME or edge.op is Op.COPY:
                    work.append((edge.source, new))
                elif edge.op is Op.GET and not old:
                    work.append((edge.source, self._bit(edge.key)))
                elif edge.op is Op.PUT and new & self._bit(edge.key):
                    work.append((edge.source, _EVERY_KEY))

    def _bit(self, key: str) -> int:
        if key not in self._bits:
            self._bits[key] = 1 if key.isdigit() else 1 << len(self._bits)
        return self._bits[key]

    def may_change(self, cell: Cell, path: Path) -> bool:
        keys = self._keys.get(cell)
        return keys is not None and (not path or keys & self._bit(path[0]) != 0)
