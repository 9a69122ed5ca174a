import pytest

from tests.labelled import CASES, read
from tests.support import codes


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_marked_faults_and_no_others_are_reported(case):
    files, faults = read(case)
    assert bool(faults) == case.stem.endswith("_bad")
    found = set(codes(files))
    assert [fault for fault in faults if not fault & found] == []
    assert found.difference(*faults) == set()
