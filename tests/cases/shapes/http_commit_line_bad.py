import os
import sys

import requests


def commit_line(diff):
    response = requests.post(
        "https://api.anthropic.com/v1/messages",
        headers={"x-api-key": os.environ["ANTHROPIC_API_KEY"], "anthropic-version": "2023-06-01"},
        json={"model": "claude-sonnet-5", "max_tokens": 2000, "messages": [{"role": "user", "content": diff}]},
        timeout=120,
    )
    response.raise_for_status()
    first, *_ = response.json()["content"]
    return first["text"].splitlines()[0]  # expect: THK207


if __name__ == "__main__":
    print(commit_line("Write a commit subject for:\n" + sys.stdin.read()))
