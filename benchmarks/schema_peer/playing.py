"""Relica's side, which is driven as `workloads.mjs` is.

Each line of input is a number of ticks to play and time. The last output is the state.
"""

import json
import sys
import time

from benchmarks.schema_peer import workloads
from relica.schema import as_dict
from relica.schema.encoder import StateEncoder


def main(workload):
    world, views, play = getattr(workloads, workload)()
    encoder, played = StateEncoder(world), 0
    for view in views:
        encoder.full_state(view)
    for ticks in map(int, sys.stdin):
        size, before = 0, time.process_time()
        for tick in range(played, played + ticks):
            play(tick)
            for patch in encoder.patches(views).values():
                size += len(patch)
        cpu_us = (time.process_time() - before) * 1e6
        played += ticks
        print(json.dumps([cpu_us / ticks, size / ticks]), flush=True)
    print(json.dumps(as_dict(world, private=True)))


if __name__ == "__main__":
    main(sys.argv[1])
