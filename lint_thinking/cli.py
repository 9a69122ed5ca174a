"""The command line."""

from __future__ import annotations

import gc
import io
import os
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from lint_thinking import __version__, report
from lint_thinking.engine import STDIN_NAME, Run, RunOptions, check_records
from lint_thinking.project.baseline import write_baseline
from lint_thinking.project.config import Configuration, analysis_options
from lint_thinking.project.files import relative, write_atomically
from lint_thinking.project.internal_errors import describe
from lint_thinking.project.run_result import RunResult
from lint_thinking.report import reference
from lint_thinking.report.escaping import plain
from lint_thinking.report.progress import progress_bar
from lint_thinking.report.summary import counted, map_summary, statistics, summary
from lint_thinking.settings import UsageError

CLEAN, FINDINGS, TROUBLE, INTERRUPTED = 0, 1, 2, 130

_LISTS = (
    *("select", "extend_select", "ignore", "extend_ignore", "exclude", "extend_exclude"),
    *("histories", "prompts", "tool_lists", "wrappers"),
)
_SCALARS = (
    *("force_exclude", "strict", "fail_on", "baseline"),
    *("replays_thinking", "require_conversation"),
)
_CONFLICTS = {
    "fix": ("diff", "write_baseline"),
    "diff": ("write_baseline", "output_file"),
    "write_baseline": ("since", "baseline"),
    "requests": ("fix", "diff", "since", "baseline", "write_baseline", "require_conversation"),
    "map": ("fix", "diff", "since", "write_baseline", "requests", "statistics"),
    "quiet": ("verbose",),
}
_FILE = click.Path(dir_okay=False, readable=False, path_type=Path)

_Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _listing(*names: str, metavar: str = "RULES", help: str) -> _Decorator:
    return click.option(*names, multiple=True, metavar=metavar, help=help)


def _switch(*names: str, help: str) -> _Decorator:
    return click.option(*names, is_flag=True, default=None, help=help)


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.argument("paths", nargs=-1)
@_listing("--select", help="Run only these rules: code prefixes or names, split by commas.")
@_listing("--extend-select", help="Run these rules too.")
@_listing("--ignore", help="Do not run these rules.")
@_listing("--extend-ignore", help="Do not run these either.")
@_listing("--per-file-ignores", metavar="PATTERN:RULES", help="Ignore rules in matching files.")
@_switch("--strict", help="Also report held-back spots, as warnings.")
@_listing("--target-model", metavar="ID", help="Report what would fail on this model.")
@_listing("--assume-model", metavar="ID", help="The model of requests that do not name theirs.")
@_switch("--map", help="Show what was understood of each conversation, instead of findings.")
@_listing("--histories", metavar="NAMES", help="Dotted names of what holds a history.")
@_listing("--prompts", metavar="NAMES", help="Dotted names of what holds a system prompt.")
@_listing("--tool-lists", metavar="NAMES", help="Dotted names of what holds a list of tools.")
@_listing("--wrappers", metavar="NAMES", help="Dotted names of functions that send a request.")
@_switch("--replays-thinking", help="Take it that thinking blocks are sent back.")
@_switch("--require-conversation", help="Exit 1 when no conversation was understood.")
@_listing("--exclude", metavar="PATTERNS", help="Skip these instead of the usual folders.")
@_listing("--extend-exclude", metavar="PATTERNS", help="Skip these too.")
@_switch("--force-exclude", help="Skip excluded files even when they are named.")
@click.option("--stdin-filename", metavar="PATH", help="The file that standard input stands for.")
@click.option("--requests", metavar="FILE", help="Check a log of request bodies instead of code.")
@_switch("--fix", help="Apply the safe fixes.")
@_switch("--unsafe-fixes", help="With --fix or --diff, include fixes that change behaviour.")
@_switch("--diff", help="Print the fixes as a patch and write nothing.")
@click.option("--baseline", metavar="FILE", help="Do not report the findings listed there.")
@click.option("--write-baseline", type=_FILE, help="Accept today's findings into this file.")
@click.option("--since", metavar="REF", help="Report only what changed since the merge base.")
@click.option(
    "--format", type=click.Choice(report.FORMATS), default="concise", help="The output format."
)
@click.option("--output-file", type=_FILE, help="Write the findings there.")
@_switch("--statistics", help="Count the findings of each rule.")
@_switch("-q", "--quiet", help="Print no summary.")
@_switch("-v", "--verbose", help="List all that was held back or not resolved.")
@_switch("--exit-zero", help="Exit 0 even with findings.")
@click.option("--fail-on", metavar="error|warning", help="The least severity that exits 1.")
@click.option("--config", type=_FILE, help="Read settings from this TOML file.")
@_switch("--isolated", help="Read no settings.")
@click.option("-j", "--jobs", type=click.IntRange(1), metavar="N", help="Most parsing processes.")
@_switch("--no-cache", help="Neither read nor write the cache.")
@click.option("--cache-dir", type=Path, metavar="FOLDER", help="Keep the cache there.")
@_switch("--list-rules", help="List the rules and exit.")
@click.option("--explain", metavar="RULE", help="Print a rule's page and exit.")
@_switch("--list-models", help="Print the model table and exit.")
@click.version_option(__version__, message="lint-thinking %(version)s")
def main(**given: Any) -> None:
    """Find Python code that breaks Claude's thinking blocks, or that the Messages API rejects.

    PATHS are files or folders: `.` by default, and `-` for standard input. Exits 0 when clean,
    1 with findings, and 2 for a usage error.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(SimpleNamespace(**given))
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BrokenPipeError:
        raise  # click ends quietly.
    except (UsageError, OSError) as error:
        _complain(str(error))
        status = TROUBLE
    except Exception as error:
        _complain(f"internal error: {describe(error)}")
        status = TROUBLE
    sys.exit(status)


def _complain(message: str) -> None:
    click.echo(plain(f"lint-thinking: {message}"), err=True)


def _run(options: SimpleNamespace) -> int:
    _refuse_conflicts(options)
    configuration = Configuration(_flags(options), options.config, options.isolated)
    if (text := _reference(options, configuration)) is not None:
        click.echo(text, nl=False)
        return CLEAN
    if options.requests is not None:
        _refuse_overwriting(options, [options.requests])
        with progress_bar(not options.quiet) as progress:
            progress("Checking", 0, 0)
            result = _check_log(options.requests, configuration)
        return _report(result, options)
    stdin = sys.stdin.buffer.read() if "-" in options.paths else None
    with progress_bar(not options.quiet) as progress:
        run_options = RunOptions(
            paths=options.paths or ["."],
            configuration=configuration,
            stdin=stdin,
            stdin_filename=options.stdin_filename,
            since=options.since,
            use_baseline=not (options.write_baseline or options.map),
            use_cache=not options.no_cache,
            cache_dir=options.cache_dir,
            jobs=options.jobs,
            progress=progress,
        )
        with Run(run_options) as run:
            _refuse_overwriting(options, run.inputs)
            if options.diff:
                result, mendings = run.mend(options.unsafe_fixes)
            else:
                result = run.fix(options.unsafe_fixes) if options.fix else run.check()
    if options.map:
        return _show_map(result, options)
    if options.diff:
        from lint_thinking.report.diff import patch

        click.echo(patch(mendings), nl=False)
        left = len(result.items)
        said = f"Would fix {counted(mendings.count, 'finding')} and leave {left:,}.\n"
        return _finish(result, options, said, failing=mendings.count > 0)
    if options.write_baseline:
        said = ""
        if not result.failures:
            kept = write_baseline(options.write_baseline, result)
            found = counted(len(result.items), "finding")
            others = f", and kept {kept:,} that this run did not check" if kept else ""
            said = plain(f"Wrote {found} to {options.write_baseline}{others}.") + "\n"
        return _finish(result, options, said, failing=False)
    return _report(result, options)


def _refuse_conflicts(options: SimpleNamespace) -> None:
    for name, others in _CONFLICTS.items():
        for other in others:
            if getattr(options, name) and getattr(options, other):
                pair = f"--{name} and --{other}".replace("_", "-")
                raise UsageError(f"{pair} cannot be used together.")
    if options.requests is not None and options.paths:
        raise UsageError("--requests checks one log and takes no other paths.")
    if options.map and options.format not in (*report.FORMATS_FOR_PEOPLE, "json"):
        raise UsageError(f"--map is written as text or as json, not as {options.format}.")
    if options.unsafe_fixes and not (options.fix or options.diff):
        raise UsageError("--unsafe-fixes needs --fix or --diff.")
    if options.fix and "-" in options.paths:
        raise UsageError("--fix cannot write standard input. Use --diff.")
    if options.stdin_filename and "-" not in options.paths:
        raise UsageError("--stdin-filename needs the path `-`.")


def _refuse_overwriting(options: SimpleNamespace, checked: Iterable[str]) -> None:
    targets = {"--output-file": options.output_file, "--write-baseline": options.write_baseline}
    existing = {flag: file for flag, file in targets.items() if file and os.path.isfile(file)}
    for flag, file in existing.items():
        is_config = options.config and os.path.realpath(options.config) == os.path.realpath(file)
        if is_config or file.name == "pyproject.toml":
            raise UsageError(f"{flag} would overwrite {file}, which holds settings.")
    for source in filter(os.path.isfile, checked if existing else ()):
        for flag, file in existing.items():
            if os.path.samefile(file, source):
                raise UsageError(f"{flag} would overwrite {file}, which is being checked.")


def _flags(options: SimpleNamespace) -> dict[str, object]:
    """The flags that are also settings, in the shape that they have in TOML."""
    flags = {name: value for name in _SCALARS if (value := getattr(options, name)) is not None}
    for name in _LISTS:
        if values := getattr(options, name):
            separator = r"\s*,\s*" if "exclude" in name else r"[,\s]+"
            flags[name] = [word for word in re.split(separator, ",".join(values)) if word]
    if options.target_model:
        flags["target_models"] = list(options.target_model)
    if options.assume_model:
        flags["assume_models"] = list(options.assume_model)
    if options.per_file_ignores:
        flags["per_file_ignores"] = _per_file_ignores(" ".join(options.per_file_ignores))
    return {name.replace("_", "-"): value for name, value in flags.items()}


def _per_file_ignores(text: str) -> dict[str, list[str]]:
    """flake8's form: `tests/*:THK1,THK201 old.py:THK3`."""
    stray, *parts = re.split(r"([^\s,:]+)\s*:", text)
    if stray.strip():
        raise UsageError(f"--per-file-ignores: expected PATTERN:RULES, not {text!r}.")
    table: dict[str, list[str]] = {}
    for pattern, rules in zip(parts[::2], parts[1::2], strict=True):
        table.setdefault(pattern, []).extend(rules.replace(",", " ").split())
    return table


def _reference(options: SimpleNamespace, configuration: Configuration) -> str | None:
    if options.list_rules:
        return reference.rule_list()
    if options.explain is not None:
        return reference.explain(options.explain)
    if options.list_models:
        settings = configuration.for_folder(Path.cwd())
        return reference.table(analysis_options(settings).catalogue.table())
    return None


def _check_log(name: str, configuration: Configuration) -> RunResult:
    gc.enable()  # A log has no bound on its length.
    from lint_thinking.recorded import read_log

    settings = configuration.for_folder(Path.cwd())
    path = STDIN_NAME if name == "-" else relative(name or ".", Path.cwd())
    try:
        stream = click.open_file(name, "rb")
    except OSError as error:
        raise UsageError(f"--requests: cannot read {name}: {error.strerror}.") from None
    with stream:
        return check_records(read_log(stream, path), path, settings)  # type: ignore[arg-type]


def _report(result: RunResult, options: SimpleNamespace) -> int:
    text = report.render(options.format, result)
    said = summary(result, options.verbose)
    if options.statistics and options.format in report.FORMATS_FOR_PEOPLE:
        text += statistics(result)
    elif options.statistics:
        click.echo(statistics(result), nl=False, err=True)
    _emit(text, options)
    if options.format == "github" and (page := os.environ.get("GITHUB_STEP_SUMMARY")):
        from lint_thinking.report.github import step_summary

        with open(page, "a", encoding="utf-8") as stream:
            stream.write(step_summary(result))
    return _finish(result, options, said, failing=any(item.fails for item in result.items))


def _show_map(result: RunResult, options: SimpleNamespace) -> int:
    from lint_thinking.report.outlines import as_json, as_text

    _emit(
        as_json(result) if options.format == "json" else as_text(result, options.verbose), options
    )
    return _finish(result, options, map_summary(result, options.verbose), failing=False)


def _emit(text: str, options: SimpleNamespace) -> None:
    if options.output_file:
        _write(options.output_file, click.unstyle(text))
    else:
        click.echo(text, nl=False, color=_colour())


def _colour() -> bool | None:
    """None leaves it to whether the output is a terminal."""
    if os.environ.get("NO_COLOR"):
        return False
    return True if os.environ.get("FORCE_COLOR") else None


def _write(file: Path, text: str) -> None:
    try:
        if file.exists() and not file.is_file():  # Such as /dev/stdout, which cannot be replaced.
            file.write_bytes(text.encode())
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(file, text.encode())
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}.") from None


def _finish(result: RunResult, options: SimpleNamespace, said: str, failing: bool) -> int:
    if not options.quiet:
        click.echo(said, nl=False, err=True)
    for failure in result.failures:
        _complain(f"{failure} (a bug in lint-thinking, not in your code)")
    if result.failures:
        return TROUBLE
    if result.lacks_conversation:
        _complain("a conversation is required, and none was understood. --map shows what was.")
        failing = True
    return FINDINGS if failing and not options.exit_zero else CLEAN
