"""A small form of `python -m benchmarks.schema_peer`.

A neighbour on the machine only ever adds time, so each side is given the best of a few rounds,
played in turns within a tenth of a second. The middle ratio of many such bouts counts.
"""

from statistics import median

import pytest

from benchmarks.schema_peer.rounds import SCHEMA_5, compare
from benchmarks.schema_peer.workloads import WORKLOADS
from tests.support.sdk import require_sdks

STARTS = 3  # Where a process's objects fall in memory sways all of its rounds.
BOUTS, ROUNDS = 7, 3


@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_patch_costs_less_than_with_colyseus_schema(report, workload):
    require_sdks()
    ratios = []
    for _ in range(STARTS):
        rounds = compare(workload, [SCHEMA_5], WORKLOADS[workload], BOUTS * ROUNDS)
        for first in range(0, len(rounds), ROUNDS):
            ours, theirs = map(min, zip(*rounds[first : first + ROUNDS], strict=True))
            ratios.append(ours.cpu_us / theirs.cpu_us)
    ratio = median(ratios)

    report(f"{workload.__doc__}: {ratio:.2f} times the CPU of @colyseus/schema 5")
    assert ratio < 1
