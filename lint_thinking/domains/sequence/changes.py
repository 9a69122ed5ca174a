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


def list_changes(context: Context) -> Iterator[Change]:
    yield from Cuts(context).changes()
    yield from Edits(context).changes()
    yield from transients(context)
    yield from hoists(context)
    yield from url_sources(context)
    yield from misapplied_compaction(context)
