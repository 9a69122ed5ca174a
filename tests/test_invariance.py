"""What is found depends on what a program does, not on how it is written down."""

from functools import cache
from random import Random

import pytest

from tests import transforms
from tests.labelled import CASES, read
from tests.support import codes

REWRITES = [transforms.renamed, transforms.reformatted, transforms.extracted, transforms.relocated]
SEEDS = range(3)


@cache
def as_written(case):
    return set(codes(read(case)[0]))


@pytest.mark.parametrize("rewrite", REWRITES, ids=lambda rewrite: rewrite.__name__)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_the_codes_stay_the_same(case, rewrite):
    files, _ = read(case)
    for seed in SEEDS:
        rewritten = rewrite(files, Random(f"{case.stem} {seed}"))
        assert set(codes(rewritten)) == as_written(case), "\n".join(rewritten.values())
