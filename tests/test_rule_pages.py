import re

import pytest

from lint_thinking.checks import all_rules
from tests.pages import PAGES, ROOT, example, section
from tests.support import codes

HEADINGS = [
    "What goes wrong",
    "Faulty",
    "Mended",
    "When the code is right as it is",
    "What the rule cannot see",
    "Reference",
]
#: THK0xx is about the linter's own run, and has no request to show.
API_RULES = [code for code in PAGES if not code.startswith("THK0")]


def test_checks_pages_and_tests_cover_the_same_rules():
    tested = {path.stem[5:11].upper() for path in ROOT.glob("tests/rules/test_thk*.py")}
    assert set(all_rules()) == set(PAGES) == tested


@pytest.mark.parametrize("code", API_RULES)
def test_a_page_agrees_with_its_rule(code):
    page, rule = PAGES[code], all_rules()[code]
    assert page.startswith(f"# {code} {rule.name}\n")
    assert re.findall(r"(?m)^## (.*)", page) == HEADINGS
    assert section(page, "Reference").strip() == f"<{rule.url}>"
    assert ("This rule is off unless you select it" in page) == rule.opt_in


def with_every_rule(source):
    return codes(source, select=list(all_rules()))


@pytest.mark.parametrize("code", API_RULES)
def test_the_faulty_example_gives_exactly_its_code(code):
    assert with_every_rule(example(PAGES[code], "Faulty")) == [code]


@pytest.mark.parametrize("code", API_RULES)
def test_the_mended_example_is_clean(code):
    assert with_every_rule(example(PAGES[code], "Mended")) == []
