"""A budget whose size is not known."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "a-test-names-the-models-that-think": """
        def complete(model, messages, max_tokens):
            body = {"model": model, "max_tokens": max_tokens, "messages": messages}
            if model in ("claude-opus-4-8", "claude-sonnet-4-5") and max_tokens > 4096:
                body["thinking"] = {"type": "enabled", "budget_tokens": 4096}  # expect: THK301
            return client.messages.create(**body)
    """,
    "nested-thinking-key": """
        def go(q, n):
            body = {"model": MODEL, "max_tokens": n, "messages": [user(q)]}
            body["thinking"] = {"type": "adaptive"}
            body["thinking"]["budget_tokens"] = max(1024, n // 2)  # expect: THK303
            return client.messages.create(**body)
    """,
    "unknown-budget-enabled-good": """
        def go(q, n):
            thinking = {"type": "enabled", "budget_tokens": n // 2}
            return client.messages.create(
                model="claude-haiku-4-5", max_tokens=n, thinking=thinking, messages=[user(q)]
            )
    """,
    "zero-for-off": """
        def budget(effort):
            match effort:
                case "low":
                    return 2048
            return 0

        def ask(request):
            body = {"model": "claude-haiku-4-5", "max_tokens": 8000, "messages": request.messages}
            if request.thinks:
                body["thinking"] = {"type": "enabled", "budget_tokens": budget(request.effort)}
            return client.messages.create(**body)
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
