import anthropic
from anthropic import beta_tool


@beta_tool
def count_stock(shelf: str) -> str:
    """Count the boxes on a shelf."""
    return "14"


runner = anthropic.Anthropic().beta.messages.tool_runner(
    model="claude-opus-5-5",
    max_tokens=8000,
    thread=False,
    system="Audit the stockroom.",
    tools=[count_stock],
    messages=[{"role": "user", "content": "Check shelves A to F."}],
)
for step, message in enumerate(runner):
    if step == 3:
        runner.set_messages_params(lambda p: {**p, "system": "Finish the audit now."})  # expect: THK101
