"""The thinking text that litellm gives as `reasoning_content`."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "shown": """
        import litellm

        def ask(text):
            for chunk in litellm.completion(
                model="anthropic/claude-opus-5-5",
                messages=[{"role": "user", "content": text}],
                stream=True,
            ):
                delta = chunk.choices[0].delta
                if getattr(delta, "reasoning_content", None):
                    print(delta.reasoning_content, end="")  # expect: THK208
    """,
    "asked-for": """
        import litellm

        def ask(text):
            reply = litellm.completion(
                model="anthropic/claude-opus-5-5",
                messages=[{"role": "user", "content": text}],
                reasoning_effort="high",
            )
            print(reply.choices[0].message.reasoning_content)
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
