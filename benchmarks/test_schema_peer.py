"""A small form of `python -m benchmarks.schema_peer`: the best of rounds that alternate."""

import pytest

from benchmarks.schema_peer.rounds import SCHEMA_5, compare
from benchmarks.schema_peer.workloads import WORKLOADS
from tests.support.sdk import require_sdks

ROUNDS = 20


@pytest.mark.parametrize("workload", WORKLOADS)
def test_a_patch_costs_less_than_with_colyseus_schema(report, workload):
    require_sdks()
    ours, theirs = compare(workload, [SCHEMA_5], WORKLOADS[workload], ROUNDS)

    report(f"{workload.__doc__}: {ours.cpu_us:.1f} µs, and {theirs.cpu_us:.1f} µs with schema 5")
    assert ours.cpu_us < theirs.cpu_us
