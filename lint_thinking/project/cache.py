"""A store of plain data, keyed by content. Any failure in it only costs time."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from lint_thinking.project.files import read_regular, write_atomically

MAX_CACHE_BYTES = 256 * 2**20
#: Keys start with a hex digit, which names their shard. Each shard is trimmed on its own.
_SHARDS = 16
_BLOCK_BYTES = 4096
_OUR_FILE = re.compile(r"[0-9a-f]{64}|\.[0-9a-f]{16}\.tmp")


def user_cache_folder() -> Path | None:
    """None for a user with no home folder, as in some containers."""
    from platformdirs import user_cache_path

    with suppress(RuntimeError):
        folder = user_cache_path("lint-thinking", appauthor=False)
        return folder if folder.is_absolute() else None
    return None


def key_of(parts: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(b"%d:" % len(part))
        digest.update(part)
    return digest.hexdigest()


@cache
def code_version(subpackage: str = "") -> bytes:
    """Changes with our own code, Python and libcst. A number would miss an install from git."""
    folder = Path(__file__).parent.parent / subpackage
    files = sorted(
        os.path.join(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if name.endswith((".py", ".toml"))
    )
    libcst = find_spec("libcst")
    if libcst and libcst.origin:
        files.append(os.path.join(os.path.dirname(libcst.origin), "_version.py"))
    contents = map(read_regular, filter(os.path.isfile, files))
    return key_of((sys.version.encode(), *contents)).encode()


class Cache:
    """With no folder it holds nothing."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._grown: set[Path] = set()

    def get(self, key: str) -> bytes | None:
        if self._folder is None:
            return None
        file = self._folder / key[0] / key
        try:
            entry = zlib.decompress(read_regular(file))  # zlib's checksum catches damage.
        except (OSError, zlib.error):
            return None
        with suppress(OSError):
            os.utime(file)
        return entry[len(key) :] if entry.startswith(key.encode()) else None

    def has(self, key: str) -> bool:
        return self._folder is not None and os.path.exists(self._folder / key[0] / key)

    def put(self, key: str, value: bytes) -> None:
        if self._folder is None:
            return
        shard = self._folder / key[0]
        with suppress(OSError):
            if shard not in self._grown:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                shard.mkdir(exist_ok=True)
                self._grown.add(shard)
            write_atomically(shard / key, zlib.compress(key.encode() + value, 1), durable=False)

    def trim(self) -> None:
        """Drop the entries that were used longest ago from each shard that is too large."""
        while self._grown:
            with suppress(OSError), os.scandir(self._grown.pop()) as scan:
                entries = [(e.stat(), e.path) for e in scan if _OUR_FILE.fullmatch(e.name)]
                room = MAX_CACHE_BYTES // _SHARDS
                for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
                    room -= max(status.st_size, _BLOCK_BYTES)
                    if room < 0:
                        os.unlink(path)
