"""Scores the linter on a file of model-labelled faults in pinned wheels.

    python benchmarks/score.py LABELS [LABELS ...] [--settings FILE]

A `.tsv` file has faults and look-alikes that are in the packages. A `.jsonl` file has small
changes, which are planted one at a time in a copy. Every miss, false alarm and unlabelled finding
is listed, and the last line is the score.

The settings file is TOML, with a table of at most five lines for each package:

    ["some-agent==1.0"]
    histories = ["some_agent.store.Store.rows"]
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import tomli
from wheels import unpacked

OPT_IN = {"THK111", "THK404", "THK405", "THK406"}
UNREADABLE = "THK001"
#: The settings that take names, each with its flag.
TEACHING = {key: key for key in ("histories", "prompts", "tool-lists", "wrappers")}
TEACHING["assume-models"] = "assume-model"
MOST_LINES = 5
LINTER = str(Path(sys.executable).with_name("lint-thinking"))


class Finding(NamedTuple):
    path: str
    line: int
    code: str
    message: str
    related: tuple[tuple[str, int], ...]

    def is_in(self, path: str, lines: range) -> bool:
        return self.path == path and self.line in lines

    def touches(self, path: str, lines: range) -> bool:
        return self.is_in(path, lines) or any(p == path and n in lines for p, n in self.related)


@dataclass
class Scorer:
    rules: tuple[str, ...]
    #: The flags that stand for each package's settings.
    flags: dict[str, list[str]]
    packages: list[str]
    jobs: int
    by_rule: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    failures: int = 0

    def lint(self, pin: str, folder: Path, labelled: set[str]) -> list[Finding]:
        """With default settings, and the opt-in rules that a label names."""
        opt_in = sorted(code for code in labelled & OPT_IN if code.startswith(self.rules))
        command = [LINTER, "--isolated", "--quiet", "--format=json", *self.flags.get(pin, ())]
        command += [f"--extend-select={code}" for code in opt_in]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if not run.stdout.startswith("["):
            sys.exit(f"the linter failed on {pin}: {run.stderr[-500:]}")
        if run.returncode not in (0, 1):
            self.failures += 1
            print(f"failure      {pin} {run.stderr.strip()[-300:]}", flush=True)
        return [f for f in findings_in(run.stdout) if f.code.startswith((*self.rules, UNREADABLE))]

    def is_scored(self, label: dict) -> bool:
        return any(code.startswith(self.rules) for code in codes(label))

    def is_wanted(self, pin: str) -> bool:
        return not self.packages or pin in self.packages or pin.partition("==")[0] in self.packages

    def count(self, label: dict, hit: bool, where: str) -> Iterator[str]:
        outcomes = ("missed", "found") if label["verdict"] == "bug" else ("quiet", "false alarm")
        self.by_rule[codes(label)[0]][outcomes[hit]] += 1
        if outcomes[hit] in ("missed", "false alarm"):
            yield f"{outcomes[hit]:13}{label['package']} {where} {label['rule']}: {label['why']}"

    def real(self, file: Path) -> Iterator[str]:
        with file.open(encoding="utf-8", newline="") as table:
            rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
        for pin in filter(self.is_wanted, sorted({row["package"] for row in rows})):
            labels = [row for row in rows if row["package"] == pin and self.is_scored(row)]
            findings = self.lint(pin, unpacked(pin), {c for row in labels for c in codes(row)})
            labelled, true = set(), set()
            for label in labels:
                path = label["path"]
                lines = range(int(label["first_line"]), int(label["last_line"]) + 1)
                hits = matching(label, findings, lines)
                if label["verdict"] == "bug":
                    true.update(hits)
                else:
                    hits = [f for f in hits if f.is_in(path, lines)]
                    hits += [f for f in findings if (f.path, f.code) == (path, UNREADABLE)]
                labelled.update(hits)
                yield from self.count(label, bool(hits), f"{path}:{lines.start}")
            for f in findings:
                self.by_rule[f.code].update(
                    findings=1, true=int(f in true), unlabelled=int(f not in labelled)
                )
                if f not in labelled:
                    yield f"unlabelled   {pin} {f.path}:{f.line} {f.code} {f.message}"

    def planted(self, file: Path) -> Iterator[str]:
        changes = map(json.loads, file.read_text(encoding="utf-8").splitlines())
        wanted = [c for c in changes if self.is_scored(c) and self.is_wanted(c["package"])]
        for pin in {change["package"] for change in wanted}:
            unpacked(pin)
        with ThreadPoolExecutor(self.jobs) as pool:
            for change, hit in zip(wanted, pool.map(self.is_noticed, wanted), strict=True):
                yield from self.count(change, hit, "{name} {path}:{after_line}".format(**change))

    def is_noticed(self, change: dict) -> bool:
        """Only findings that involve the inserted lines count, as in a pull request."""
        pin = change["package"]
        with tempfile.TemporaryDirectory() as scratch:
            tree = shutil.copytree(unpacked(pin), Path(scratch, "tree"))
            lines = plant(tree, change)
            findings = self.lint(pin, tree, set(codes(change)))
        if change["verdict"] == "bug":
            return bool(matching(change, findings, lines))
        return any(finding.is_in(change["path"], lines) for finding in findings)


def findings_in(output: str) -> list[Finding]:
    return [
        Finding(
            *(row[key] for key in ("path", "line", "code", "message")),
            tuple((place["path"], place["line"]) for place in row["related"]),
        )
        for row in json.loads(output)
    ]


def plant(tree: Path, change: dict) -> range:
    """Returns the new lines."""
    source, after = tree / change["path"], change["after_line"]
    new = change["insert"].encode().splitlines(keepends=True)
    old = source.read_bytes().splitlines(keepends=True)
    source.write_bytes(b"".join(old[:after] + new + old[after:]))
    return range(after + 1, after + 1 + len(new))


def codes(label: dict) -> list[str]:
    return label["rule"].split("|")


def matching(label: dict, findings: list[Finding], lines: range) -> list[Finding]:
    return [f for f in findings if f.code in codes(label) and f.touches(label["path"], lines)]


def read_settings(file: Path) -> dict[str, list[str]]:
    """A line is one name, or `replays-thinking`, so that a long list cannot pass as one."""
    flags = {}
    for pin, table in tomli.loads(file.read_text(encoding="utf-8")).items():
        if unknown := set(table) - {*TEACHING, "replays-thinking"}:
            sys.exit(f"{file}: {pin}: not a setting that teaches: {', '.join(sorted(unknown))}")
        flags[pin] = [
            f"--{TEACHING[key]}={name}" for key in TEACHING for name in table.get(key, ())
        ]
        flags[pin] += ["--replays-thinking"] * bool(table.get("replays-thinking"))
        if len(flags[pin]) > MOST_LINES:
            sys.exit(f"{file}: {pin} has more than {MOST_LINES} lines of settings")
    return flags


def score_line(n: Counter[str]) -> str:
    parts = [
        f"found {n['found']}/{n['found'] + n['missed']} faults",
        f"no false alarm in {n['quiet']}/{n['quiet'] + n['false alarm']}",
    ]
    if n["findings"]:
        parts.append(f"{n['true']}/{n['findings']} findings on a labelled fault")
        parts.append(f"{n['unlabelled']} unlabelled")
    return ", ".join(parts)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("labels", nargs="+", type=Path)
    parser.add_argument("--settings", type=Path, help="a TOML file with a table for each package")
    parser.add_argument("--rules", default="THK", help="code prefixes to score, split by commas")
    parser.add_argument("--package", action="append", default=[], help="score only this one")
    parser.add_argument("--by-rule", action="store_true", help="give each rule's score too")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="changes tried at once")
    arguments = parser.parse_args()
    flags = read_settings(arguments.settings) if arguments.settings else {}
    scorer = Scorer(tuple(arguments.rules.split(",")), flags, arguments.package, arguments.jobs)
    for file in arguments.labels:
        if file.suffix not in (".tsv", ".jsonl") or not file.is_file():
            parser.error(f"{file} is not a .tsv or .jsonl file")
        for line in scorer.real(file) if file.suffix == ".tsv" else scorer.planted(file):
            print(line, flush=True)
    if not scorer.by_rule:
        parser.error("no label is for those packages and rules")
    for rule, tally in sorted(scorer.by_rule.items()) if arguments.by_rule else ():
        print(f"{rule}: {score_line(tally)}")
    print(score_line(sum(scorer.by_rule.values(), Counter())))
    return int(scorer.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
