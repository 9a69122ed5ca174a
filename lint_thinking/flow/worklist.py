"""Pending work. No result may depend on the order in which it is taken."""

from __future__ import annotations

from collections import deque
from typing import TypeVar

T = TypeVar("T")


class Worklist(deque[T]):
    add = deque.append
    #: Tests replace this, to take the work in other orders.
    take = deque.popleft
