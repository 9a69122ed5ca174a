"""Reads the Markdown pages whose examples the tests run."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = {path.stem: path.read_text("utf-8") for path in sorted(ROOT.glob("rules/THK*.md"))}


def section(page, heading):
    return re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", page)[1]


def example(page, heading, language="python"):
    [code] = re.findall(rf"(?ms)^```{language}\n(.*?)^```", section(page, heading))
    return code
