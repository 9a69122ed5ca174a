"""Handlers with several branches, of which only some report what they do."""

from tests.rules.programs import each, mismatches

PROGRAMS = {
    "retry-beside-a-logged-branch": """
        def send(messages):
            options = {"thinking": {"type": "adaptive"}}
            while True:
                try:
                    return ask(messages, **options)
                except anthropic.APIStatusError as error:
                    if error.status_code == 400 and "thinking" in options:
                        options.pop("thinking")  # expect: THK402
                        continue
                    if error.status_code == 429:
                        logging.warning("Slowing down.")
                        continue
                    raise
    """,
    "retry-yields-its-answer": """
        def stream(messages):
            options = {"thinking": {"type": "adaptive"}}
            try:
                yield text_of(ask(messages, **options))
            except anthropic.BadRequestError:  # expect: THK402
                del options["thinking"]
                again = ask(messages, **options)
                yield text_of(again)
    """,
    "retry-logged-first": """
        def send(messages):
            options = {"thinking": {"type": "adaptive"}}
            while True:
                try:
                    return ask(messages, **options)
                except anthropic.APIStatusError as error:
                    logging.warning("The request failed: %s", error)
                    if error.status_code == 400 and "thinking" in options:
                        options.pop("thinking")
                        continue
                    raise
    """,
    "converse-validation-quiet-forget": """
        runtime = boto3.client("bedrock-runtime")
        KIT = {
            "tools": [
                {
                    "toolSpec": {
                        "name": "oncall",
                        "description": "Who is on call",
                        "inputSchema": {"json": {"type": "object"}},
                    }
                }
            ]
        }

        class Session:
            def __init__(self):
                self.turns = []

            def forget_reasoning(self):
                self.turns = [
                    {
                        "role": t["role"],
                        "content": [b for b in t["content"] if "reasoningContent" not in b],
                    }
                    for t in self.turns
                ]

            def call(self):
                return runtime.converse(
                    modelId="us.anthropic.claude-opus-5-5",
                    messages=self.turns,
                    toolConfig=KIT,
                    inferenceConfig={"maxTokens": 4096},
                )

            def advance(self, content):
                self.turns.append({"role": "user", "content": content})
                try:
                    out = self.call()
                except runtime.exceptions.ValidationException:  # expect: THK402
                    self.forget_reasoning()
                    out = self.call()
                self.turns.append(out["output"]["message"])
                return [b["toolUse"] for b in out["output"]["message"]["content"] if "toolUse" in b]

        session = Session()
        uses = session.advance([{"text": "Who do I page?"}])
        while uses:
            uses = session.advance(
                [
                    {"toolResult": {"toolUseId": u["toolUseId"], "content": [{"text": "Mina"}]}}
                    for u in uses
                ]
            )
    """,
}


@each(PROGRAMS)
def test_the_marked_faults_and_no_others_are_reported(source):
    assert mismatches(source) == []
