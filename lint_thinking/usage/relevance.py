"""The byte test that chooses which files the analysis starts from."""

from __future__ import annotations

import re

_SDK_CALL = re.compile(
    rb"messages\s*\.\s*(?:with_\w+\s*\.\s*)?"
    rb"(?:a?create|stream|parse|count_tokens|tool_runner|thread|batches)\b"
)
_HELD_RESOURCE = re.compile(rb"(?:=|return)\s[^\n=]*(?:[cC]lient|beta|\))\.messages\s")
_BEDROCK_CALL = re.compile(rb"\.(?:converse|invoke_model)(?:_stream|_with_response_stream)?\b")
_GATEWAY_CALL = re.compile(rb"(?:\blitellm\.|\bfrom litellm import [^\n]*)a?completion\b")
_CHAT_MODEL = re.compile(rb"Chat(?:Anthropic|Bedrock)\w*\(|init_chat_model\(")
_THINKING_TEST = re.compile(
    rb"""type["')\]]*\s*(?:[=!]=|(?:not )?in\s*[(\[{])\s*["']thinking["']"""
)
_THIS_VENDOR = re.compile("anthropic|claude", re.IGNORECASE)
_OTHER_VENDOR = re.compile(
    r"(?<![a-z])(openai|gemini|google|mistral|cohere|groq|ollama|xai|deepseek|hugging_?face|watsonx"
    r"|cerebras|together|fireworks|sambanova|perplexity|llama|azure|nvidia|openrouter)(?![a-z])"
)
_WIRE_WORDS = (b"redacted_thinking", b"thinking_delta", b"signature_delta", b"ThinkingBlock")
_QUOTED_ROLE = re.compile(rb"""["']role["']""")
_LIST_EDIT = re.compile(rb"(?:messages|history)\[(?:-\w+:|:\d)|del \w*(?:messages|history)\[")


def makes_requests(data: bytes) -> bool:
    return bool(
        (b"messages" in data and _calls_messages(data))
        or (b"modelId" in data and _BEDROCK_CALL.search(data))
        or (b"litellm" in data and _GATEWAY_CALL.search(data))
        or (b"langchain" in data and _CHAT_MODEL.search(data))
    )


def _calls_messages(data: bytes) -> bool:
    return bool(
        _SDK_CALL.search(data)
        or (b"/messages" in data and (b"v1/messages" in data or b"anthropic-version" in data))
        or (b"anthropic" in data and _HELD_RESOURCE.search(data))
    )


def handles_blocks(data: bytes) -> bool:
    return b"hinking" in data and (
        any(word in data for word in _WIRE_WORDS) or bool(_THINKING_TEST.search(data))
    )


def serves_another_vendor(path: str, data: bytes) -> bool:
    """Sibling providers share the history with Claude's, but never run in the same conversation."""
    if not _OTHER_VENDOR.search(path.partition("/")[2] or path) or _THIS_VENDOR.search(path):
        return False
    return not (makes_requests(data) or b"redacted_thinking" in data or b'"tool_use_id"' in data)


def may_matter(data: bytes) -> bool:
    return makes_requests(data) or handles_blocks(data) or _edits_messages(data)


def handles_signed_blocks(data: bytes) -> bool:
    """In a large project, only such a file is read when no request leads to it."""
    return (
        handles_blocks(data)
        and (b"signature" in data or b"redacted_thinking" in data)
        and (b"tool_use" in data or b"ToolUse" in data or b"signature_delta" in data)
    )


def _edits_messages(data: bytes) -> bool:
    return (b"role" in data and bool(_QUOTED_ROLE.search(data))) or (
        (b"messages[" in data or b"history[" in data) and bool(_LIST_EDIT.search(data))
    )
