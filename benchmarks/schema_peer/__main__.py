"""CPU per tick of mutations and their patch, against @colyseus/schema.

Run `python -m benchmarks.schema_peer` after `npm ci` in tests/sdk.
"""

from statistics import median_low

from benchmarks.schema_peer.rounds import SCHEMA_4, SCHEMA_5, compare
from benchmarks.schema_peer.workloads import WORKLOADS

PEERS = {"schema 4": SCHEMA_4, "schema 5": SCHEMA_5}
ROUNDS = 25


def main():
    print("| Each tick | Relica |", " | ".join(PEERS), "| Relica / faster peer |")
    print("| --- " * (len(PEERS) + 3) + "|")
    for workload, ticks in WORKLOADS.items():
        rounds = compare(workload, PEERS.values(), ticks, ROUNDS)
        ours, *peers = figures = [median_low(side) for side in zip(*rounds, strict=True)]
        cells = " | ".join(f"{cpu_us:.1f} µs, {size:.0f} B" for cpu_us, size in figures)
        ratio = ours.cpu_us / min(peer.cpu_us for peer in peers)
        print(f"| {workload.__doc__} | {cells} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
