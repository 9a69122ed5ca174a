"""The part of the summary that is about target and assumed models."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator

from lint_thinking.checks import all_rules
from lint_thinking.project.config import analysis_options
from lint_thinking.project.run_result import RunResult
from lint_thinking.project.selection import is_enabled


def findings_by_source(result: RunResult) -> Iterator[str]:
    """An id is changed in one place, so each such place gets the list of what then breaks."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for item in result.items:
        for source in item.diagnostic.model_sources:
            groups[item.origin.reword(source)][item.diagnostic.code] += 1
    if groups:
        yield "To mend for the upgrade, by where the model id comes from:"
    for source, codes in sorted(groups.items()):
        yield f"  {source}"
        for code, count in sorted(codes.items()):
            yield f"    {count:,} {code} {all_rules()[code].name}"


def unjudged_rules(result: RunResult) -> Iterator[str]:
    lines = {}
    for settings in (origin.settings for origin in result.origins if result.requests):
        catalogue = analysis_options(settings).catalogue
        ids = settings.target_models or settings.assume_models
        for model in filter(None, map(catalogue.find, ids)):
            codes = [
                rule.code
                for rule in all_rules().values()
                if is_enabled(rule.code, settings)
                and any(getattr(model, column) is None for column in rule.columns)
            ]
            if codes:
                lines[model.id] = (
                    f"Not judged in full on {model.id}, for want of published facts: "
                    f"{', '.join(codes)}."
                )
    yield from lines.values()
