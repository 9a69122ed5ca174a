"""Lints pinned wheels and compares the findings with the model-labelled `judged.tsv`."""

import argparse
import csv
import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

from wheels import unpacked

OPT_IN = {"THK111", "THK404", "THK405", "THK406"}


def lint(pin, rows):
    named = OPT_IN & {code for row in rows for code in row["rule"].split("|")}
    extra = ["--extend-select", ",".join(sorted(named))] if named else []
    command = [sys.executable, "-P", "-m", "lint_thinking"]
    if sys.version_info < (3, 11):
        command[1] = "-I"  # Either flag keeps the package's own modules off the import path.
    command += ["--isolated", "--format", "json", *extra, "."]
    run = subprocess.run(command, cwd=unpacked(pin), capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1) or not run.stdout.startswith("["):
        sys.exit(f"the linter failed on {pin}: {run.stderr[-500:]}")
    return json.loads(run.stdout)


def matches(row, finding):
    if finding["code"] not in row["rule"].split("|"):
        return False
    places = [finding, *(finding["related"] if row["verdict"] == "bug" else ())]
    lines = range(int(row["first_line"]), int(row["last_line"]) + 1)
    return any(place["path"] == row["path"] and place["line"] in lines for place in places)


def compare(pin, rows, tally):
    findings = lint(pin, rows)
    for row in rows:
        if row["verdict"] == "bug":
            found = any(matches(row, finding) for finding in findings)
            tally[row["rule"].split("|")[0]]["found" if found else "missed"] += 1
            if not found:
                print(f"missed       {pin} {row['path']}:{row['first_line']}", row["rule"])
    for f in findings:
        verdicts = {row["verdict"] for row in rows if matches(row, f)}
        kind = "false alarm" if "fine" in verdicts else "true" if verdicts else "unjudged"
        tally[f["code"]][kind] += 1
        if kind != "true":
            print(f"{kind:12} {pin} {f['path']}:{f['line']} {f['code']} {f['message']}")


def share(good, bad):
    return f"{good}/{good + bad} {good / (good + bad):.0%}" if good + bad else "-"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", help="names or pins; all by default")
    wanted = parser.parse_args().packages
    judged = defaultdict(list)
    with Path(__file__).with_name("judged.tsv").open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            judged[row["package"]].append(row)
    pins = {name: pin for pin in judged for name in (pin, pin.partition("==")[0])}
    if unknown := [name for name in wanted if name not in pins]:
        parser.error(f"not in judged.tsv: {', '.join(unknown)}")
    tally = defaultdict(Counter)
    for pin in sorted({pins[name] for name in wanted or pins}):
        compare(pin, judged[pin], tally)
    print(f"\n{'rule':8}{'precision':>14}{'recall':>14}{'unjudged':>10}")
    for rule, n in [*sorted(tally.items()), ("all", sum(tally.values(), Counter()))]:
        precision, recall = share(n["true"], n["false alarm"]), share(n["found"], n["missed"])
        print(f"{rule:8}{precision:>14}{recall:>14}{n['unjudged']:>10}")


if __name__ == "__main__":
    main()
