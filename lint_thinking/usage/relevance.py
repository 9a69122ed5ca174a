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
    if b"hinking" in data and (any(w in data for w in _WIRE_WORDS) or _THINKING_TEST.search(data)):
        return True
    return b'"tool_use_id"' in data or b"'tool_use_id'" in data


def may_matter(data: bytes) -> bool:
    return makes_requests(data) or handles_blocks(data) or _edits_messages(data)


def _edits_messages(data: bytes) -> bool:
    return (b"role" in data and bool(_QUOTED_ROLE.search(data))) or (
        (b"messages[" in data or b"history[" in data) and bool(_LIST_EDIT.search(data))
    )
