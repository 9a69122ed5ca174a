import pytest

from tests.labelled import CASES, read, unmet
from tests.support import findings


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_marked_lines_and_no_others_are_reported(case):
    files, faults = read(case)
    assert bool(faults) == case.stem.endswith("_bad")
    assert unmet(faults, findings(files)) == []
