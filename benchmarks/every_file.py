"""Forces the analysis onto every file, whether or not it could matter, to look for our own faults.

    python benchmarks/every_file.py [FOLDER ...]

The default is the standard library and the packages of the speed benchmark. Each file is analysed
alone. It prints every internal error, and every file that we refuse although Python compiles it.
"""

from __future__ import annotations

import ast
import sys
import sysconfig
import warnings
from pathlib import Path
from unittest.mock import patch

from speed import PACKAGES
from wheels import unpacked

from lint_thinking.project.cache import Cache
from lint_thinking.project.checking import check_project
from lint_thinking.project.config import analysis_options
from lint_thinking.project.documents import load
from lint_thinking.project.sources import ProjectSources
from lint_thinking.settings import Settings
from lint_thinking.syntax.limits import with_deep_stack


def faults_in(file: Path) -> list[str]:
    document = load(str(file))
    sources = ProjectSources({"module.py": document}, Cache(None), None, lambda *_: None)
    options = analysis_options(Settings())
    examination = with_deep_stack(lambda: check_project(sources, options, uses_the_api=True))
    faults = [f"internal error: {failure.description}" for failure in examination.failures]
    if sources.refusals and is_python(document.raw):
        faults += [f"refused: line {why.line}: {why.reason}" for why in sources.refusals.values()]
    return faults


def is_python(source: bytes) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            ast.parse(source)
        except (SyntaxError, ValueError, RecursionError):
            return False
    return True


def main() -> int:
    library = Path(sysconfig.get_path("stdlib"))
    folders = list(map(Path, sys.argv[1:])) or [library, *map(unpacked, PACKAGES)]
    errors = 0
    with patch("lint_thinking.map.relevance.makes_requests", lambda data: True):
        for folder in folders:
            names = sorted(file.relative_to(folder) for file in folder.rglob("*.py"))
            files = [folder / name for name in names if "site-packages" not in name.parts]
            for file in files:
                for fault in faults_in(file):
                    errors += fault.startswith("internal error")
                    print(f"{file}: {fault}", flush=True)
            print(f"{folder}: {len(files)} files", flush=True)
    print(f"{errors} internal errors")
    return int(errors > 0)


if __name__ == "__main__":
    sys.exit(main())
