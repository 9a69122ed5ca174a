"""Parses in child processes, so that a parser that dies or hangs costs one file."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

from lint_thinking.project.parsing import encode
from lint_thinking.syntax.limits import Refusal

MAX_PARSE_SECONDS = 60
#: A worker takes about as long to start as to parse this many characters.
_WORTH_A_WORKER = 250_000
#: Each worker needs memory of its own, and the analysis that follows is serial.
_MOST_BY_DEFAULT = 8

_OUR_HOME = str(Path(__file__).parents[2])
# The path is replaced before any import, so no module can come from the checked folder.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from lint_thinking.project.parsing import serve; serve()"
)


class _Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *filter(None, sys.path), _OUR_HOME],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._too_slow = False
        self.alive = True

    def parse(self, text: str) -> bytes:
        requests, answers = self._process.stdin, self._process.stdout
        assert requests and answers
        timer = threading.Timer(MAX_PARSE_SECONDS, self._give_up)
        timer.daemon = True
        timer.start()
        answer = b""
        with suppress(OSError, ValueError):
            requests.write(json.dumps(text).encode() + b"\n")
            requests.flush()
            answer = answers.readline()
        timer.cancel()
        if answer.endswith(b"\n"):
            return answer
        self.stop()
        if self._too_slow:
            reason = f"parsing it took over the limit of {MAX_PARSE_SECONDS} seconds"
        else:
            reason = f"the parser stopped on it with status {self._process.returncode}"
        return encode("died", Refusal(reason))

    def _give_up(self) -> None:
        self._too_slow = True
        self._process.kill()

    def stop(self) -> None:
        self.alive = False
        self._process.kill()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()


class Workers:
    """Starts up to `jobs` workers, as the text to parse comes to justify them."""

    def __init__(self, jobs: int | None) -> None:
        self._jobs = jobs or min(_usable_cores(), _MOST_BY_DEFAULT)
        self._workers: dict[int, _Worker] = {}
        self._characters = 0
        self._closed = False
        self._starting = threading.Lock()

    def warm_up(self) -> None:
        with suppress(OSError):
            self._worker(0)

    def parse(self, texts: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
        """Each key with its answer, in the order that they finish."""
        self._characters += sum(map(len, texts.values()))
        pending = deque(sorted(texts, key=lambda key: -len(texts[key])))
        finished: SimpleQueue[tuple[str, bytes]] = SimpleQueue()

        def drive(slot: int) -> None:
            with suppress(IndexError):
                while True:
                    key = pending.popleft()
                    try:
                        answer = self._worker(slot).parse(texts[key])
                    except OSError as error:
                        answer = encode("died", Refusal(f"no parser could be started ({error})"))
                    finished.put((key, answer))

        for slot in range(min(self._jobs, len(texts), 1 + self._characters // _WORTH_A_WORKER)):
            threading.Thread(target=drive, args=(slot,), daemon=True).start()
        for _ in texts:
            yield finished.get()

    def _worker(self, slot: int) -> _Worker:
        with self._starting:
            if self._closed:
                raise OSError("the run is over")
            if slot not in self._workers or not self._workers[slot].alive:
                self._workers[slot] = _Worker()
            return self._workers[slot]

    def close(self) -> None:
        with self._starting:
            self._closed = True
        for worker in self._workers.values():
            worker.stop()


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
