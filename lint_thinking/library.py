"""The Python door. Users import these names from `lint_thinking`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from lint_thinking.engine import Run, RunOptions, check_records
from lint_thinking.findings import Finding
from lint_thinking.project.config import Configuration
from lint_thinking.project.run_result import RunResult
from lint_thinking.settings import UsageError

__all__ = ["Finding", "InternalError", "UsageError", "check_requests", "lint"]

StrPath = str | os.PathLike[str]

_RECORDS_NAME = "requests"
_SWITCHES = ("strict", "replays_thinking")


class InternalError(Exception):
    """A fault in lint-thinking itself. `findings` holds what was found in spite of it."""

    def __init__(self, message: str, findings: Iterable[Finding] = ()) -> None:
        super().__init__(message)
        self.findings = list(findings)


def lint(
    paths: StrPath | Iterable[StrPath] = ".",
    *,
    select: Iterable[str] | None = None,
    extend_select: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    strict: bool | None = None,
    target_models: Iterable[str] | None = None,
    config: StrPath | None = None,
    isolated: bool = False,
    histories: Iterable[str] | None = None,
    prompts: Iterable[str] | None = None,
    tool_lists: Iterable[str] | None = None,
    wrappers: Iterable[str] | None = None,
    replays_thinking: bool | None = None,
    assume_models: Iterable[str] | None = None,
) -> list[Finding]:
    """The findings that the command gives for these paths. Keywords act as its flags do.

    It starts no process and writes no cache. Raises `UsageError` for a wrong argument or setting.
    """
    configuration = _configuration(
        config,
        isolated,
        select=select,
        extend_select=extend_select,
        ignore=ignore,
        strict=strict,
        target_models=target_models,
        histories=histories,
        prompts=prompts,
        tool_lists=tool_lists,
        wrappers=wrappers,
        replays_thinking=replays_thinking,
        assume_models=assume_models,
    )
    names = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    with Run(RunOptions([os.fspath(name) for name in names], configuration)) as run:
        return _findings(run.check())


def check_requests(
    records: Iterable[Mapping[str, Any]],
    *,
    select: Iterable[str] | None = None,
    extend_select: Iterable[str] | None = None,
    ignore: Iterable[str] | None = None,
    strict: bool | None = None,
    target_models: Iterable[str] | None = None,
    config: StrPath | None = None,
    isolated: bool = False,
) -> list[Finding]:
    """Checks request bodies, or `{"request": ..., "response": ...}` pairs, in the order sent.

    A finding's `line` is its record's number, from 1.
    """
    from lint_thinking.recorded import from_objects

    if isinstance(records, (Mapping, str, bytes)):
        raise UsageError("check_requests takes a list of requests. Put a single one in a list.")
    configuration = _configuration(
        config,
        isolated,
        select=select,
        extend_select=extend_select,
        ignore=ignore,
        strict=strict,
        target_models=target_models,
    )
    settings = configuration.for_folder(Path.cwd())
    return _findings(check_records(from_objects(records, _RECORDS_NAME), _RECORDS_NAME, settings))


def _configuration(
    config: StrPath | None, isolated: bool, **given: Iterable[str] | bool | None
) -> Configuration:
    flags: dict[str, object] = {}
    for name, value in given.items():
        key = name.replace("_", "-")
        if isinstance(value, Iterable) and name not in _SWITCHES:
            flags[key] = [value] if isinstance(value, str) else list(value)
        elif value is not None:
            flags[key] = value
    return Configuration(flags, Path(config) if config else None, isolated)


def _findings(result: RunResult) -> list[Finding]:
    if result.failures:
        raise InternalError("\n".join(map(str, result.failures)), result.findings)
    return result.findings
