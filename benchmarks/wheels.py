"""Published wheels to lint. They are unpacked, never installed or run."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CORPUS = Path(os.environ.get("THK_CORPUS") or Path.home() / ".cache" / "thk-corpus")


def unpacked(pin: str) -> Path:
    """The folder that holds `name==version`, which is downloaded the first time."""
    folder = CORPUS / pin.replace("==", "-")
    if folder.exists():
        return folder
    CORPUS.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CORPUS) as scratch:
        # Downloading a source distribution would run its build script.
        flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "download", *flags, "--dest", scratch, pin], check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(Path(scratch, "unpacked"))
        Path(scratch, "unpacked").rename(folder)
    return folder
