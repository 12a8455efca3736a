"""A small form of `python -m benchmarks.schema_peer`.

Each round is compared with the peer's next, which meets the same machine, and the middle ratio
counts. The best round would not do: one quiet moment on one side would decide it.
"""

from statistics import median

import pytest

from benchmarks.schema_peer.rounds import SCHEMA_5, compare
from benchmarks.schema_peer.workloads import WORKLOADS
from tests.support.sdk import require_sdks

STARTS, ROUNDS = 5, 15  # Where a process's objects fall in memory sways all of its rounds.


@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_patch_costs_less_than_with_colyseus_schema(report, workload):
    require_sdks()
    starts = [compare(workload, [SCHEMA_5], WORKLOADS[workload], ROUNDS) for _ in range(STARTS)]
    ratio = median(ours.cpu_us / theirs.cpu_us for rounds in starts for ours, theirs in rounds)

    report(f"{workload.__doc__}: {ratio:.2f} times the CPU of @colyseus/schema 5")
    assert ratio < 1
