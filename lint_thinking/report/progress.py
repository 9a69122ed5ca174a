"""A progress bar that appears only on a terminal, and only when a run is slow."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 1.0
_FRAME_SECONDS = 0.1
_BAR_WIDTH = 24


@contextmanager
def progress_bar(wanted: bool) -> Iterator[Callable[[str, int, int], None]]:
    """Yields a function to tell the task, how much is done, and the total (0 if unknown)."""
    state = ("Finding files", 0, 0)
    over = threading.Event()

    def update(task: str, done: int, total: int) -> None:
        nonlocal state
        state = task, done, total

    def draw() -> None:
        frame = width = 0
        while not over.wait(_FRAME_SECONDS if frame else _QUIET_SECONDS):
            line = _line(*state, frame)
            frame, width = frame + 1, max(width, len(line))
            print(f"\r{line:<{width}}", end="", file=sys.stderr, flush=True)
        if frame:
            print(f"\r{'':<{width}}\r", end="", file=sys.stderr, flush=True)

    drawer = threading.Thread(target=draw, daemon=True)
    if wanted and sys.stderr.isatty() and os.environ.get("TERM") != "dumb":
        drawer.start()
    try:
        yield update
    finally:
        over.set()
        if drawer.is_alive():
            drawer.join()


def _line(task: str, done: int, total: int, frame: int) -> str:
    if not total:
        return f"{task} [{'#':>{frame % _BAR_WIDTH + 1}}".ljust(len(task) + _BAR_WIDTH + 2) + "]"
    return f"{task} [{'#' * (_BAR_WIDTH * done // total):<{_BAR_WIDTH}}] {done:,}/{total:,} files"
