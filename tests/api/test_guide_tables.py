"""The thinking guide's two tables, copied cell by cell, against the linter on source code."""

import pytest

from lint_thinking.api.models import Catalogue
from tests.request_source import CLIENT, MANUAL, USER, rejected, request

ON, OFF, NO, OLD, UP_TO_HIGH = "on", "off", "400", "deprecated", "effort high or lower"
COLUMNS = [None, "adaptive", "enabled", "between_tools", "disabled"]
THINKING = {
    "opus-5-5": (ON, ON, NO, NO, NO),
    "sonnet-5-5": (ON, ON, NO, UP_TO_HIGH, NO),
    "haiku-5-5": (ON, ON, NO, NO, UP_TO_HIGH),
    "fable-5-1": (ON, ON, NO, NO, NO),
    "mythos-5-1": (ON, ON, NO, NO, NO),
    "fable-5": (ON, ON, NO, NO, NO),
    "mythos-5": (ON, ON, NO, NO, NO),
    "opus-5": (ON, ON, NO, NO, UP_TO_HIGH),
    "sonnet-5": (ON, ON, NO, NO, OFF),
    "opus-4-8": (OFF, ON, NO, NO, OFF),
    "opus-4-7": (OFF, ON, NO, NO, OFF),
    "mythos-preview": (ON, ON, ON, NO, NO),
    "opus-4-6": (OFF, ON, OLD, NO, OFF),
    "sonnet-4-6": (OFF, ON, OLD, NO, OFF),
    "opus-4-5": (OFF, NO, ON, NO, OFF),
    "sonnet-4-5": (OFF, NO, ON, NO, OFF),
    "haiku-4-5": (OFF, NO, ON, NO, OFF),
}
#: The output limit, and the ceiling in a batch under the beta, if there is one.
OUTPUT = {
    "fable-5-1": (128_000, None),
    "mythos-5-1": (128_000, None),
    "fable-5": (128_000, None),
    "mythos-5": (128_000, None),
    "mythos-preview": (128_000, None),
    "opus-5-5": (128_000, 300_000),
    "opus-5": (128_000, 300_000),
    "opus-4-8": (128_000, 300_000),
    "opus-4-7": (128_000, 300_000),
    "opus-4-6": (128_000, 300_000),
    "opus-4-5": (64_000, None),
    "sonnet-5-5": (128_000, 300_000),
    "sonnet-5": (128_000, 300_000),
    "sonnet-4-6": (128_000, 300_000),
    "sonnet-4-5": (64_000, None),
    "haiku-5-5": (128_000, 300_000),
    "haiku-4-5": (64_000, None),
}
CELLS = [
    (f"claude-{model}", kind, cell)
    for model, row in THINKING.items()
    for kind, cell in zip(COLUMNS, row, strict=True)
]


@pytest.mark.parametrize(("model", "kind", "cell"), CELLS)
def test_thinking_types(model, kind, cell):
    thinking = {None: ..., "enabled": MANUAL}.get(kind, {"type": kind})
    expected = {NO: ["THK301"], OLD: ["THK312"]}.get(cell, [])
    assert rejected(request(model, thinking=thinking)) == expected
    if kind is None:
        assert Catalogue().find(model).thinks_by_default == (cell == ON)
    elif cell in (OFF, UP_TO_HIGH):
        for effort in ("high", "xhigh", "max"):
            found = rejected(request(model, thinking=thinking, output_config={"effort": effort}))
            assert ("THK302" in found) == (cell == UP_TO_HIGH and effort != "high")


def batch(model, max_tokens, betas):
    params = {"model": model, "max_tokens": max_tokens, "messages": [USER]}
    requests = [{"custom_id": "a", "params": params}]
    return f"{CLIENT}client.beta.messages.batches.create(requests={requests}, betas={betas})\n"


@pytest.mark.parametrize("name", OUTPUT)
@pytest.mark.parametrize(("above", "expected"), [(0, []), (1, ["THK309"])])
def test_output_limits(name, above, expected):
    model, (limit, ceiling) = f"claude-{name}", OUTPUT[name]
    assert rejected(request(model, "messages.stream", max_tokens=limit + above)) == expected
    assert rejected(batch(model, limit + above, [])) == expected
    assert (
        rejected(batch(model, (ceiling or limit) + above, ["output-300k-2026-03-24"])) == expected
    )
