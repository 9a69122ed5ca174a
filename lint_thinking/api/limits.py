"""The words and numbers that a request may hold, whatever its model."""

from __future__ import annotations

from collections.abc import Mapping

#: The keys that each `thinking.type` takes besides `type`.
THINKING_KEYS: Mapping[str, tuple[str, ...]] = {
    "adaptive": ("display", "block_binding"),
    "enabled": ("budget_tokens", "display", "block_binding"),
    "between_tools": (),
    "disabled": (),
}
THINKING_TYPES = tuple(THINKING_KEYS)
THINKING_OFF = ("between_tools", "disabled")
#: litellm's `completion` turns these into a type that the model takes (seen in 1.114.2).
TYPES_LITELLM_TRANSLATES = ("adaptive", "enabled", "disabled")
DISPLAYS = ("summarized", "omitted", "updates", "titles")
MISMATCH_BEHAVIORS = ("error", "drop_block")
EFFORTS = ("low", "medium", "high", "xhigh", "max")
TOP_EFFORTS = ("xhigh", "max")

MIN_BUDGET_TOKENS = 1024

#: The only values that a model with fixed sampling accepts. `top_k` has none.
SAMPLING_DEFAULTS: Mapping[str, float | None] = {"temperature": 1, "top_p": 0.99, "top_k": None}
#: The lowest `top_p` that an older model takes while it thinks.
MIN_TOP_P_WHEN_THINKING = 0.95
#: From this major version on, the SDK's methods have no sampling keywords.
SDK_WITHOUT_SAMPLING_KEYWORDS = 1
#: From this one on, it asks for an API version that refuses sampling fields on every model.
SDK_WITHOUT_SAMPLING_FIELDS = 2

# The SDK expects 128,000 tokens to take an hour, and waits ten minutes for an unstreamed reply.
_NON_STREAMING_TOKENS = 128_000 * 10 // 60
# It matches these spellings exactly, so other spellings of the same models get the usual limit.
_SLOW_MODEL_IDS = (
    "claude-opus-4-20250514",
    "claude-opus-4-0",
    "claude-4-opus-20250514",
    "claude-opus-4@20250514",
    "claude-opus-4-1@20250805",
    "anthropic.claude-opus-4-20250514-v1:0",
    "anthropic.claude-opus-4-1-20250805-v1:0",
)


def non_streaming_limit(model_id: str | None) -> int:
    """The largest `max_tokens` that the SDK sends without streaming or a timeout."""
    return 8192 if model_id in _SLOW_MODEL_IDS else _NON_STREAMING_TOKENS
