"""Parses one text into an answer that can be sent between processes and cached."""

from __future__ import annotations

import json
import sys
from typing import Literal

from lint_thinking.project.internal_errors import describe
from lint_thinking.syntax.limits import Refusal, too_deep, with_deep_stack

#: A `summary`, a `refusal` that the text earns every time, a parser that `died` on it, or a
#: `fault` of our own. Only the first two are worth caching.
Kind = Literal["summary", "refusal", "died", "fault"]


def encode(kind: Kind, value: object) -> bytes:
    return json.dumps([kind, value], separators=(",", ":")).encode()


def is_lasting(answer: bytes) -> bool:
    return answer.startswith((b'["summary"', b'["refusal"'))


def parse(text: str) -> bytes:
    if refusal := too_deep(text):
        return encode("refusal", refusal)
    from lint_thinking.syntax.parse import summarize
    from lint_thinking.syntax.tree import UnreadableSource

    try:
        return encode("summary", with_deep_stack(lambda: summarize(text)))
    except UnreadableSource as error:
        return encode("refusal", Refusal(error.reason, error.line, error.column))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in libcst's Rust code is not an Exception.
        return encode("fault", describe(error))


def serve() -> None:
    """A worker's life: a line of JSON in, a line of JSON out, until its parent has gone."""
    import gc
    import os

    def answer_each() -> None:
        import lint_thinking.syntax.parse  # noqa: F401  (while the parent is still getting ready)

        gc.freeze()
        gc.enable()
        for line in sys.stdin.buffer:
            sys.stdout.buffer.write(parse(json.loads(line)) + b"\n")
            sys.stdout.buffer.flush()

    gc.disable()
    with_deep_stack(answer_each)
    os._exit(0)
