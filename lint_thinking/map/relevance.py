"""Signs, in a file's tokens, that it has to do with the Messages API.

They only choose what is parsed, so each errs towards yes.
"""

from __future__ import annotations

import re

from lint_thinking.syntax.scanning import Scan

#: Those whose agents use Claude unless they are told otherwise, and all.
CLAUDE_BY_DEFAULT = ("strands", "deepagents")
FRAMEWORK_PACKAGES = ("langchain", "langgraph", "pydantic_ai", *CLAUDE_BY_DEFAULT)

#: A class that spells none of these is unlikely to hold a part of a request.
TOPICS = ("messages", "history", "role", "system", "system_prompt", "tools", "input_schema")
_SDK_METHOD = (
    rb"messages[\s)]*\.\s*(?:with_\w+\s*\.\s*)?"
    rb"(?:a?create|stream|parse|count_tokens|tool_runner|thread|batches\s*\.\s*create)\b"
)
_SDK_USE = re.compile(_SDK_METHOD)
_SDK_CALL = re.compile(_SDK_METHOD + rb"\s*[(,)]")
_ENDPOINT = re.compile(rb"""[/"']messages(?:/count_tokens|\?beta=true)?["']""")
_BEDROCK_CALL = re.compile(rb"\.\s*(?:converse|invoke_model)(?:_stream|_with_response_stream)?\b")
_GATEWAY_CALL = re.compile(rb"\ba?completion\b")
_THINKING_TYPE = re.compile(rb"""["']thinking["'](?!\s*\]\s*=[^=])""")
_WIRE_WORDS = (b"redacted_thinking", b"thinking_delta", b"signature_delta", b"ThinkingBlock")
_VENDOR_WORDS = (b"nthropic", b"NTHROPIC", b"claude", b"Claude", b"CLAUDE")
_QUOTED_ROLE = re.compile(rb"""["']role["']""")
_LIST_EDIT = re.compile(rb"(?:messages|history)\s*(?:\[[^\]\n]*:|\.\s*pop\s*\(\s*\d)")
_MESSAGES_FIELD = re.compile(rb"""["']messages["']|\bmessages\s*=""")
_MESSAGES_KEY = re.compile(rb"""["']messages["']|dict\s*\(""")
_TEST_NAME = re.compile(
    r"(^|/)(tests?/|testing/|tests?(_[^/]*)?\.py$|[^/]*_test\.py$|conftest\.py$)"
)
_TEST_DEFINITION = re.compile(
    rb"\bdef\s+(?:test(?:_|[A-Z]|\b)|pytest_)|\bclass\s+Test[A-Z_]|TestCase\b"
)
_TEST_LIBRARIES = ("pytest", "pytest_asyncio", "unittest", "mock", "hypothesis", "respx", "nose")


def may_matter(data: bytes) -> bool:
    scan = Scan(data)
    signs = (makes_requests, builds_body, handles_blocks, edits_messages, uses_a_framework)
    return any(sign(scan) for sign in signs)


def uses_a_framework(scan: Scan, packages: tuple[str, ...] = FRAMEWORK_PACKAGES) -> bool:
    return scan.may_say(*map(str.encode, packages)) and any(
        module.startswith(packages) for module, _ in scan.imports
    )


def makes_requests(scan: Scan) -> bool:
    return _uses_sdk(scan) or _names_endpoint(scan) or _calls_library(scan)


def speaks_to_claude(scan: Scan) -> bool:
    """The surest sign: the SDK's call, the version header or the wire names of signed blocks."""
    return scan.says(b"anthropic-version", b"redacted_thinking", b"signature_delta") or (
        scan.may_say(b"messages") and names_claude(scan) and bool(_SDK_CALL.search(scan.bare))
    )


def calls_outright(scan: Scan) -> bool:
    """Unlike a test that only sets up `client.messages.create` on a mock."""
    return makes_requests(scan) and bool(
        _SDK_CALL.search(scan.bare) or not _SDK_USE.search(scan.bare)
    )


def builds_body(scan: Scan) -> bool:
    """The body may be another vendor's."""
    return (
        scan.may_say(b"messages")
        and scan.says(b"max_tokens", b"model", b"anthropic_version")
        and bool(_MESSAGES_FIELD.search(scan.code))
    )


def builds_own_body(scan: Scan) -> bool:
    """A body that could be Claude's even where nothing names the vendor."""
    return (
        builds_body(scan)
        and scan.says(b"max_tokens")
        and scan.says(b"system", b"input_schema", b"thinking", b"tool_use", b"x-api-key")
        and bool(_MESSAGES_KEY.search(scan.code))
    )


def names_claude(scan: Scan) -> bool:
    return scan.says(*_VENDOR_WORDS)


def bears_on_requests(scan: Scan) -> bool:
    """It shows that the project provides for Claude, or watches for dropped blocks."""
    return scan.says(b"claude-", b"ANTHROPIC_API_KEY", b"input_transformations") or (
        plainly_uses_claude(scan)
    )


def plainly_uses_claude(scan: Scan) -> bool:
    """It imports the SDK, or holds the API's address or version header."""
    return scan.may_say(b"anthropic") and (
        scan.says(b"api.anthropic.com", b"anthropic-version")
        or any(m.partition(".")[0] in ("anthropic", "langchain_anthropic") for m, _ in scan.imports)
    )


def handles_blocks(scan: Scan) -> bool:
    if not scan.may_say(b"hinking", b"signature_delta", b"reasoningContent"):
        return False
    return scan.says(*_WIRE_WORDS, b"thinking_blocks", b"reasoningContent") or (
        scan.says(b"type") and bool(_THINKING_TYPE.search(scan.code))
    )


def edits_messages(scan: Scan) -> bool:
    return (scan.may_say(b"role") and bool(_QUOTED_ROLE.search(scan.code))) or (
        scan.may_say(b"messages", b"history") and bool(_LIST_EDIT.search(scan.bare))
    )


def handles_messages(scan: Scan) -> bool:
    """In the project's own types too."""
    return edits_messages(scan) or (
        scan.may_say(b"role", b"tool_use", b"tool_result")
        and not scan.words.isdisjoint((b"role", b"tool_use", b"tool_result"))
        and scan.says(b"content", b"assistant")
    )


def has_test_name(path: str) -> bool:
    return bool(_TEST_NAME.search(path))


def holds_tests(scan: Scan) -> bool:
    return bool(_TEST_DEFINITION.search(scan.bare)) or any(
        module.partition(".")[0] in _TEST_LIBRARIES for module, _ in scan.imports
    )


def _uses_sdk(scan: Scan) -> bool:
    if not scan.may_say(b"messages"):
        return False
    held = scan.says(b"nthropic") and b"messages" in scan.words and scan.says(b"create", b"stream")
    return bool(held or _SDK_USE.search(scan.code))


def _names_endpoint(scan: Scan) -> bool:
    return scan.says(b"v1/messages", b"anthropic-version", b"anthropic_version", b"rawPredict") or (
        scan.says(b"api.anthropic.com") and bool(_ENDPOINT.search(scan.code))
    )


def _calls_library(scan: Scan) -> bool:
    return bool(
        (scan.may_say(b"converse", b"invoke_model") and _BEDROCK_CALL.search(scan.bare))
        or (scan.says(b"litellm") and _GATEWAY_CALL.search(scan.bare))
        or (scan.says(b"langchain") and scan.says(b"ChatAnthropic", b"ChatBedrock", b"init_chat_"))
    )
