"""The flake8 door.

The project is analysed once, when flake8 has read its options and before it starts workers.
Forked workers inherit the findings; spawned ones read the options again and hit the cache.
"""

from __future__ import annotations

import io
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from typing import ClassVar

from lint_thinking.checks import all_rules
from lint_thinking.engine import STDIN_NAME, Run, RunOptions
from lint_thinking.project.config import Configuration
from lint_thinking.project.run_result import RunResult
from lint_thinking.report.escaping import plain
from lint_thinking.settings import UsageError


class Plugin:
    #: Line, column from 0 and text, by real path.
    _reports: ClassVar[dict[str, list[tuple[int, int, str]]]] = {}
    #: Faults of ours that belong to no file which flake8 checks.
    _failures: ClassVar[list[str]] = []

    def __init__(self, tree: object, filename: str) -> None:
        """flake8 only runs a plugin that asks for `tree`."""
        self._filename = filename

    @classmethod
    def parse_options(cls, options: Namespace) -> None:
        try:
            result = _check(options)
        except UsageError as error:
            sys.exit(plain(f"lint-thinking: {error}"))
        cls._reports = {}
        for item in result.items:
            finding = item.finding
            text = f"{finding.code} {finding.message} {finding.url}"
            reports = cls._reports.setdefault(os.path.realpath(item.file), [])
            reports.append((finding.line, finding.column - 1, plain(text)))
        cls._failures = [plain(f"THK001 lint-thinking failed: {f}") for f in result.failures]

    def run(self) -> Iterator[tuple[int, int, str, type]]:
        for line, column, text in self._reports.get(os.path.realpath(self._filename), ()):
            yield line, column, text, type(self)
        while self._failures:
            yield 1, 0, self._failures.pop(0), type(self)


def _check(options: Namespace) -> RunResult:
    paths = [path for path in options.filenames or ["."] if path == "-" or os.path.lexists(path)]
    chosen = [*(options.select or ()), *(options.extend_select or ())]
    opted_in = [code for code, rule in all_rules().items() if rule.opt_in and code in chosen]
    if options.select and not any("THK".startswith(selector[:3]) for selector in chosen):
        return RunResult()
    name = options.stdin_display_name
    run_options = RunOptions(
        paths,
        Configuration({"extend-select": opted_in}),
        stdin=_standard_input() if "-" in paths else None,
        stdin_filename=None if name == STDIN_NAME else name,
        obey_noqa=False,
        use_cache=True,
    )
    with Run(run_options) as run:
        return run.check()


def _standard_input() -> bytes:
    """flake8 has yet to read it, so it is put back."""
    data = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    return data
