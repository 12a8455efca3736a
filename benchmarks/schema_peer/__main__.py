"""CPU per tick of mutations and their patch, against @colyseus/schema.

Run `python -m benchmarks.schema_peer` after `npm ci` in tests/sdk.
"""

import json
import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.schema_peer.workloads import WORKLOADS
from relica.schema import as_dict
from relica.schema.encoder import StateEncoder

PEERS = {"schema 4": "schema-4", "schema 5": "@colyseus/schema"}
ROUNDS = 6  # The first warms up, above all Node's compiler, and is not counted.


def run_relica(workload, ticks):
    world, views, play = workload()
    encoder = StateEncoder(world)
    for view in views:
        encoder.full_state(view)
    rounds = []
    for first in range(0, ROUNDS * ticks, ticks):
        size, before = 0, time.process_time()
        for tick in range(first, first + ticks):
            play(tick)
            for patch in encoder.patches(views).values():
                size += len(patch)
        rounds.append([(time.process_time() - before) * 1e6 / ticks, size / ticks])
    return {"rounds": rounds, "state": as_dict(world)}


def run_peer(package, workload, ticks):
    script = Path(__file__).with_name("workloads.mjs")
    command = ["node", script, package, workload.__name__, str(ticks), str(ROUNDS)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def summary(result):
    """Median microseconds and bytes per tick."""
    return [median(column) for column in zip(*result["rounds"][1:], strict=True)]


def main():
    print("| Each tick | Relica |", " | ".join(PEERS), "| Relica / faster peer |")
    print("| --- " * (len(PEERS) + 3) + "|")
    for workload, ticks in WORKLOADS.items():
        ours = run_relica(workload, ticks)
        peers = [run_peer(package, workload, ticks) for package in PEERS.values()]
        if any(peer["state"] != ours["state"] for peer in peers):
            raise SystemExit(f"{workload.__name__}: the two sides did not make the same changes")
        figures = [summary(result) for result in (ours, *peers)]
        cells = " | ".join(f"{micros:.1f} µs, {size:.0f} B" for micros, size in figures)
        ratio = figures[0][0] / min(micros for micros, _ in figures[1:])
        print(f"| {workload.__doc__} | {cells} | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
