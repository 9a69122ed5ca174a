from tests.rules.programs import each, flagged
from tests.support import codes

FAULTY = {
    "never-read": """
        BINDING = {"prefix_mismatch_behavior": "drop_block"}

        def complete(messages):
            return client.beta.messages.create(
                model=MODEL,
                max_tokens=4096,
                messages=messages,
                thinking={"type": "adaptive", "block_binding": BINDING},
                betas=["thinking-binding-controls-2026-08-01"],
            )
    """,
    "raw-http": """
        def complete(messages):
            binding = {"prefix_mismatch_behavior": "drop_block"}
            body = {"model": MODEL, "max_tokens": 4096, "messages": messages}
            body["thinking"] = {"type": "adaptive", "block_binding": binding}
            headers = {**HEADERS, "anthropic-beta": "thinking-binding-controls-2026-08-01"}
            return httpx.post(API, headers=headers, json=body).json()["content"]
    """,
    "named-only-in-a-comment": """
        def complete(messages):
            # TODO: log input_transformations.
            thinking = {"type": "adaptive"}
            thinking["block_binding"] = {"prefix_mismatch_behavior": "drop_block"}
            beta = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
            return ask(messages, thinking=thinking, extra_headers=beta)
    """,
}

CORRECT = {
    "read-in-another-module": {
        "app.py": """
            from audit import record

            def complete(messages):
                binding = {"prefix_mismatch_behavior": "drop_block"}
                beta = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
                thinking = {"type": "adaptive", "block_binding": binding}
                record(ask(messages, thinking=thinking, extra_headers=beta))
        """,
        "audit.py": """
            def record(reply):
                for change in getattr(reply, "input_transformations", None) or []:
                    logging.warning("%s", change)
        """,
    },
    "read-by-key": """
        def complete(messages):
            binding = {"prefix_mismatch_behavior": "drop_block"}
            body = {"model": MODEL, "max_tokens": 4096, "messages": messages}
            body["thinking"] = {"type": "adaptive", "block_binding": binding}
            headers = {**HEADERS, "anthropic-beta": "thinking-binding-controls-2026-08-01"}
            data = httpx.post(API, headers=headers, json=body).json()
            logging.info("%s", data.get("input_transformations"))
            return data
    """,
    "set-to-error": """
        def complete(messages):
            thinking = {"type": "adaptive", "block_binding": {"prefix_mismatch_behavior": "error"}}
            beta = {"anthropic-beta": "thinking-binding-controls-2026-08-01"}
            return ask(messages, thinking=thinking, extra_headers=beta)
    """,
}


@each(FAULTY)
def test_reported(source):
    assert codes(source) == ["THK401"]


@each(CORRECT)
def test_left_alone(source):
    assert codes(source) == []


def test_line_and_severity():
    line = 'BINDING = {"prefix_mismatch_behavior": "drop_block"}'
    assert flagged(FAULTY["never-read"]) == [(line, "warning")]
