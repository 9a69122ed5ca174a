"""Times lint-thinking beside flake8 and ruff on two cores, and measures how it scales.

    python benchmarks/speed.py [--runs N] [packages] [commit] [scaling] [labelled]

Times are median wall times. Memory is the peak sum over all of a command's processes.
Run it on a quiet machine: flake8 takes minutes on the largest package.
"""

from __future__ import annotations

import argparse
import compileall
import csv
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

import psutil
from wheels import CORPUS, unpacked

import lint_thinking

RIVALS = ("flake8==7.5.0", "ruff==0.17.8")
#: How many times faster than flake8 to be with no cache, and with nothing changed.
PACKAGES = {
    "crewai==1.15.30": (4, 25),
    "litellm==1.114.2": (4, 25),
    "seedagent==1.3.1": (1 / 1.5, None),
    "sympy==1.13.3": (30, None),  # No Claude code.
}
#: The same, when one file is edited and named. The second has about 50,000 lines.
COMMITS = {"seedagent==1.3.1": 1 / 3, "hermit-agent==0.2.5": 1 / 4}
MOST_GROWTH = 12
MOST_MEGABYTES = 500

US = [str(Path(sys.executable).with_name("lint-thinking")), "--isolated", "--quiet"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def peak_megabytes(process: subprocess.Popen) -> float:
    peak = 0
    while process.returncode is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.04)
    return peak / 1e6


def measure(
    command: list[str], folder: Path, runs: int, prepare: Callable[[], object] = lambda: None
) -> Cost:
    times, peaks = [], []
    for _ in range(runs):
        prepare()
        with ThreadPoolExecutor(1) as sampler:
            begun = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
            peak = sampler.submit(peak_megabytes, process)
            status = process.wait()
            times.append(time.perf_counter() - begun)
        peaks.append(peak.result())
        if status not in (0, 1):
            sys.exit(f"{' '.join(command)} failed in {folder} with status {status}")
    return Cost(median(times), max(peaks))


def warmed(folder: Path, scratch: Path) -> list[str]:
    """Our command, with a cache that has seen the folder."""
    command = [*US, f"--cache-dir={scratch / 'cache'}"]
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL)
    return command


def rivals(path: str, folder: Path, runs: int) -> tuple[Cost, Cost]:
    """They get an environment of their own, since in ours flake8 would load our plugin."""
    tools = CORPUS / "-".join(RIVALS).replace("==", "-") / "bin"
    if not (tools / "ruff").exists():
        subprocess.run([sys.executable, "-m", "venv", tools.parent], check=True)
        subprocess.run([tools / "pip", "install", "--quiet", *RIVALS], check=True)
    flake8 = [str(tools / "flake8"), "--isolated", "--jobs=2", path]
    ruff = [str(tools / "ruff"), "check", "--isolated", "--no-cache", "--quiet", path]
    return measure(flake8, folder, runs), measure(ruff, folder, runs)


def comparison(work: str, ours: Cost, flake8: Cost, ruff: Cost, target: float) -> list[str]:
    def against(speed: float) -> str:
        return f"{speed:.1f}x faster" if speed >= 1 else f"{1 / speed:.1f}x slower"

    speed = flake8.seconds / ours.seconds
    return [
        work,
        *map(str, (ours, flake8, ruff)),
        against(ruff.seconds / ours.seconds),
        against(speed),
        f"{against(target)}: {'met' if speed >= target else 'MISSED'}",
    ]


COMPARISON = ["Work", "lint-thinking", "flake8", "ruff", "To ruff", "To flake8", "Target"]


def packages(scratch: Path, runs: int) -> Iterator[list[str]]:
    yield COMPARISON
    for pin, (cold, warm) in PACKAGES.items():
        folder = unpacked(pin)
        others = rivals(".", folder, runs)
        ours = measure([*US, "--no-cache"], folder, runs)
        yield comparison(f"{pin}, no cache", ours, *others, cold)
        if warm:
            ours = measure(warmed(folder, scratch), folder, runs)
            yield comparison(f"{pin}, nothing changed", ours, *others, warm)


def commit(scratch: Path, runs: int) -> Iterator[list[str]]:
    """The file that makes the request is edited before each run."""
    yield COMPARISON
    for pin, target in COMMITS.items():
        folder = shutil.copytree(unpacked(pin), scratch / pin)
        (folder / "pyproject.toml").touch()
        sources = sorted(folder.rglob("*.py"))
        file = next(f for f in sources if b".messages.create(" in f.read_bytes())
        command = [*warmed(folder, scratch), str(file)]
        ours = measure(command, folder, runs, partial(add_line, file, count()))
        work = f"{pin}, {file.relative_to(folder)} edited"
        yield comparison(work, ours, *rivals(str(file), folder, runs), target)


def add_line(file: Path, numbers: Iterator[int]) -> None:
    with file.open("a") as source:
        source.write(f"\nEDIT = {next(numbers)}\n")


def labelled(scratch: Path, runs: int, labels: list[Path]) -> Iterator[list[str]]:
    """Each package in the files of labels, against twice flake8's time and one second."""
    yield ["Package", "lint-thinking", "flake8", "Time", "Memory"]
    pins = set()
    for file in labels:
        with file.open(encoding="utf-8", newline="") as table:
            rows = csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)
            pins |= {row["package"] for row in rows}
    results = []
    for pin in sorted(pins - set(PACKAGES)):
        flake8, _ = rivals(".", unpacked(pin), runs)
        ours = measure([*US, "--no-cache"], unpacked(pin), runs)
        met = ours.seconds <= 2 * flake8.seconds + 1, ours.megabytes < MOST_MEGABYTES
        results.append(met)
        yield [pin, str(ours), str(flake8), *("met" if one else "MISSED" for one in met)]
    totals = (f"{sum(column)} of {len(column)} met" for column in zip(*results, strict=True))
    yield ["All", "", "", *totals]


def agent(name: str, build: str = "", send: str = "client.messages.create") -> str:
    """A conversation with a fault, so that the checks have work to do too."""
    return f"""
def {name}(client, questions, flags):
    messages = []
    for question in questions:
        messages.append({{"role": "user", "content": question}})
        del messages[:-9]
        options = {{"model": "claude-opus-5-5", "max_tokens": 900, "messages": messages}}
{build}
        reply = {send}(**options)
        messages.append({{"role": "assistant", "content": reply.content}})
"""


def files(size: int) -> dict[str, str]:
    """One conversation, in a project whose other files all import its module."""
    helpers = {
        f"job_{n}.py": f"from agent import chat\n\n\ndef job_{n}(rows):\n    return sorted(rows)\n"
        for n in range(size)
    }
    return {"agent.py": agent("chat"), **helpers}


def scripts(size: int) -> dict[str, str]:
    return {f"agent_{n}.py": agent(f"chat_{n}") for n in range(size)}


def conversations(size: int) -> dict[str, str]:
    return {"agents.py": "".join(scripts(size).values())}


def callers(size: int) -> dict[str, str]:
    send = """
def ask(client, text):
    messages = [{"role": "user", "content": text}]
    return client.messages.create(model="claude-opus-5-5", max_tokens=900, messages=messages)
"""
    calls = (
        f"def task_{n}(client):\n    return ask(client, 'Task {n}').content[0].text\n"
        for n in range(size)
    )
    return {"tasks.py": send + "".join(calls)}


def method_names(size: int) -> dict[str, str]:
    """Classes with the same method, and calls of it on objects of no known class."""
    parts = (
        f"class Step{n}:\n    def apply(self, value):\n        return [value, {n}]\n"
        f"def run_{n}(step, value):\n    return step.apply(value)\n"
        for n in range(size)
    )
    return {"agent.py": agent("chat") + "".join(parts)}


def deep_calls(size: int) -> dict[str, str]:
    steps = "".join(f"def step_{n + 1}(**o):\n    return step_{n}(**o)\n" for n in range(size))
    first = "def step_0(**o):\n    return client.messages.create(**o)\n"
    return {"agent.py": first + steps + agent("chat", send=f"step_{size}")}


def conditional_keys(size: int) -> dict[str, str]:
    keys = ("temperature", "top_p", "top_k", "max_tokens", "timeout")
    lines = (f'        if flags[{n}]: options["{keys[n % 5]}"] = {n}\n' for n in range(size))
    return {"agent.py": agent("chat", build="".join(lines))}


def scaling(scratch: Path, runs: int) -> Iterator[list[str]]:
    yield ["Work", "Small", "Ten times that", "Time", "Memory", "Target"]
    for program, size in (
        (files, 100),
        (scripts, 100),
        (callers, 100),
        (conversations, 100),
        (method_names, 100),
        (deep_calls, 20),
        (conditional_keys, 20),
    ):
        costs = []
        for scale in (size, 10 * size):
            folder = scratch / f"{program.__name__}_{scale}"
            folder.mkdir()
            for name, text in program(scale).items():
                (folder / name).write_text(text)
            costs.append(measure([*US, "--no-cache"], folder, runs))
        small, large = costs
        growth = large.seconds / small.seconds, large.megabytes / small.megabytes
        yield [
            f"{program.__name__.replace('_', ' ')}, from {size}",
            *map(str, costs),
            *(f"{factor:.1f}x" for factor in growth),
            f"{MOST_GROWTH}x: {'met' if max(growth) <= MOST_GROWTH else 'MISSED'}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help="all of them by default")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--labels",
        nargs="+",
        type=Path,
        default=[Path(__file__).with_name("timed.tsv")],
        help="the .tsv files whose packages `labelled` times; timed.tsv by default",
    )
    arguments = parser.parse_args()
    parts = {part.__name__: part for part in (packages, commit, scaling)}
    parts["labelled"] = partial(labelled, labels=arguments.labels)
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    # pip compiles what it installs, the rivals included, but not an editable install.
    compileall.compile_dir(Path(lint_thinking.__file__).parent, quiet=1)
    print(f"Python {platform.python_version()}, {platform.platform()}, {arguments.runs} runs each")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or parts:
            rows = parts[name](Path(scratch), arguments.runs)
            header = next(rows)
            print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
