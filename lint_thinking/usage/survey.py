from __future__ import annotations

from lint_thinking.facts import Facts
from lint_thinking.flow.sources import Sources
from lint_thinking.usage.options import Options


def survey(sources: Sources, options: Options) -> Facts:
    return Facts(sdk_major=options.sdk_major)
