"""Reads and checks settings. Flags and `[tool.lint-thinking]` use the same keys."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lint_thinking.project import globs, selection
from lint_thinking.project.files import read_regular
from lint_thinking.settings import Globs, Settings, UsageError, did_you_mean

if TYPE_CHECKING:
    from lint_thinking.map.options import Options

#: With its likely misspellings.
_OUR_NAME = re.compile(r"lint[-_]?thi\w*", re.IGNORECASE)


class Configuration:
    """Gives each project its settings, with the flags laid over them."""

    def __init__(
        self, flags: Mapping[str, object], config: Path | None = None, isolated: bool = False
    ) -> None:
        if config and isolated:
            raise UsageError("--config and --isolated cannot be used together.")
        self._flags = _checked(flags, Path.cwd(), "--")
        self._fixed: Settings | None = None
        if config:
            self._fixed = _from_file(config.parent.resolve() / config.name)
            if self._fixed is None:
                raise UsageError(f"{config} has no [tool.lint-thinking] table.")
        elif isolated:
            self._fixed = Settings()

    def for_folder(self, folder: Path) -> Settings:
        settings = self._fixed or _nearest(folder)
        changes = {
            name: getattr(settings, name) + value if name.startswith("extend_") else value
            for name, value in self._flags.items()
        }
        settings = replace(settings, **changes)
        if settings.models or settings.target_models or settings.assume_models:
            analysis_options(settings)  # Wrong models are refused even with nothing to analyse.
        return settings


def analysis_options(settings: Settings) -> Options:
    from lint_thinking.api.models import Catalogue
    from lint_thinking.map.options import Options

    try:
        catalogue = Catalogue(settings.models)
    except ValueError as error:
        raise UsageError(f"[tool.lint-thinking] {error}") from None
    assumed = [each for each in settings.assume_models if not catalogue.is_other_vendor(each)]
    for model in (*settings.target_models, *assumed):
        if catalogue.find(model) is None:
            nearest = ", ".join(catalogue.nearest(model))
            hint = f" The nearest known ones: {nearest}." if nearest else ""
            kind = "target" if model in settings.target_models else "assumed"
            raise UsageError(f"unknown {kind} model {model!r}.{hint} --list-models shows all.")
    return Options(
        catalogue,
        settings.target_models,
        settings.sdk_version,
        settings.wrappers,
        settings.histories,
        settings.prompts,
        settings.tool_lists,
        settings.replays_thinking,
        settings.assume_models,
    )


_SHARED_LISTS = ("target_models", "assume_models", "wrappers", "histories", "prompts", "tool_lists")


def shared(members: Sequence[Settings]) -> Settings:
    """What the analysis is told when it reads several members as one."""
    lists: dict[str, Any] = {
        name: tuple(dict.fromkeys(word for each in members for word in getattr(each, name)))
        for name in _SHARED_LISTS
    }
    return Settings(
        models={name: model for each in members for name, model in each.models.items()},
        sdk_version=next((s.sdk_version for s in members if s.sdk_version is not None), None),
        replays_thinking=any(each.replays_thinking for each in members),
        **lists,
    )


def _nearest(folder: Path) -> Settings:
    for candidate in (folder, *folder.parents):
        file = candidate / "pyproject.toml"
        if os.path.isfile(file) and (settings := _from_file(file)):
            return settings
        if os.path.exists(candidate / ".git"):
            break
    return Settings()


def _from_file(file: Path) -> Settings | None:
    try:
        text = read_regular(file).decode("utf-8-sig")
        # Other tools' files, such as templates, need not even be valid.
        if not _OUR_NAME.search(text):
            return None
        import tomli

        tools = tomli.loads(text).get("tool")
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8, as TOML has to be.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not valid TOML: {error}.") from None
    if not isinstance(tools, dict):
        return None
    for name in tools:
        if name != "lint-thinking" and _OUR_NAME.fullmatch(name):
            raise UsageError(f"{file}: unknown table [tool.{name}]. Write [tool.lint-thinking].")
    table = tools.get("lint-thinking")
    if table is None:
        return None
    if not isinstance(table, dict):
        raise UsageError(f"{file}: tool.lint-thinking must be a table.")
    return Settings(**_checked(table, file.parent, f"{file}: "))


def _checked(table: Mapping[str, object], base: Path, origin: str) -> dict[str, Any]:
    fields = {}
    for key, value in table.items():
        if key not in _READERS:
            raise UsageError(f"{origin}unknown setting {key!r}.{did_you_mean(key, _READERS)}")
        try:
            fields[key.replace("-", "_")] = _READERS[key](value, base)
        except ValueError as error:
            raise UsageError(f"{origin}{key}: {error}") from None
    return fields


def _words(value: object, _base: Path) -> tuple[str, ...]:
    if isinstance(value, str):
        raise ValueError(f'expected a list. Did you mean ["{value}"]?')
    if not isinstance(value, (list, tuple)) or not all(isinstance(word, str) for word in value):
        raise ValueError(f"expected a list of strings, not {value!r}.")
    return tuple(value)


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"expected a table, not {value!r}.")
    return value


def _selector(word: str) -> str:
    prefix = selection.prefix_of(word)
    if prefix is None:
        raise ValueError(f"{word!r} matches no rule.{selection.selector_hint(word)}")
    return prefix


def _selectors(value: object, base: Path) -> tuple[str, ...]:
    return tuple(map(_selector, _words(value, base)))


def _globs(value: object, base: Path) -> Globs:
    patterns = []
    for word in _words(value, base):
        pattern = word.replace(os.sep, "/")
        if pattern.startswith(("./", f"{base.as_posix()}/")):
            pattern = "/" + pattern.removeprefix("./").removeprefix(f"{base.as_posix()}/")
        if not globs.is_valid(pattern):
            raise ValueError(f"{word!r} is not a valid pattern.")
        patterns.append(pattern)
    return Globs(base, tuple(patterns))


def _per_file_ignores(value: object, base: Path) -> object:
    return tuple((_globs([p], base), _selectors(s, base)) for p, s in _table(value).items())


def _level(value: object, _base: Path) -> object:
    if value not in ("error", "warning"):
        hint = did_you_mean(str(value), ("error", "warning"))
        raise ValueError(f"expected 'error' or 'warning', not {value!r}.{hint}")
    return value


def _switch(value: object, _base: Path) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"expected true or false, without quotes, not {value!r}.")
    return value


def _file(value: object, base: Path) -> Path:
    if not isinstance(value, str) or not value or "\0" in value:
        raise ValueError(f"expected a file name, not {value!r}.")
    return base / value


def _major_version(value: object, _base: Path) -> int:
    version = re.fullmatch(r"([0-9]{1,4})(\.\w+)*", str(value))
    if not version:
        raise ValueError(f'expected a version such as "1.4", not {value!r}.')
    return int(version[1])


def _dotted_names(value: object, base: Path) -> tuple[str, ...]:
    names = _words(value, base)
    for name in names:
        if not all(part.isidentifier() for part in name.split(".")):
            raise ValueError(f"expected a dotted name such as 'app.chat.send', not {name!r}.")
    return names


_READERS: dict[str, Callable[[object, Path], object]] = {
    "select": _selectors,
    "extend-select": _selectors,
    "ignore": _selectors,
    "extend-ignore": _selectors,
    "exclude": lambda value, base: (_globs(value, base),),
    "extend-exclude": lambda value, base: (_globs(value, base),),
    "force-exclude": _switch,
    "per-file-ignores": _per_file_ignores,
    "severity": lambda value, base: {
        _selector(rule): _level(level, base) for rule, level in _table(value).items()
    },
    "strict": _switch,
    "fail-on": _level,
    "baseline": _file,
    "target-models": _words,
    "assume-models": _words,
    "models": lambda value, _base: _table(value),
    "sdk-version": _major_version,
    "wrappers": _dotted_names,
    "histories": _dotted_names,
    "prompts": _dotted_names,
    "tool-lists": _dotted_names,
    "replays-thinking": _switch,
    "require-conversation": _switch,
}
