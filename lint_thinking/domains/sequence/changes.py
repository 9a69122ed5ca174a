"""Everything that this domain finds in one history."""

from __future__ import annotations

from collections.abc import Iterator

from lint_thinking.domains.context import Context
from lint_thinking.domains.sequence.additions import transients
from lint_thinking.domains.sequence.compaction import misapplied_compaction
from lint_thinking.domains.sequence.cuts import Cuts
from lint_thinking.domains.sequence.edits import Edits
from lint_thinking.domains.sequence.hoisting import hoists
from lint_thinking.domains.sequence.url_sources import url_sources
from lint_thinking.facts.conversation import Change
from lint_thinking.flow.trace import Trace


def list_changes(context: Context, parts: Trace) -> Iterator[Change]:
    yield from Cuts(context, parts).changes()
    yield from Edits(context, parts).changes()
    yield from transients(context)
    yield from hoists(context, parts)
    yield from url_sources(context)
    yield from misapplied_compaction(context)
