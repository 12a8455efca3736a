"""Plays a workload on each side in turn, so that a busy spell of the machine falls on all."""

import json
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from relica.schema import as_dict
from relica.schema.encoder import StateEncoder

SCHEMA_4, SCHEMA_5 = "schema-4", "@colyseus/schema"
WARMING_ROUNDS = 5  # Above all for Node's compiler.


class Tick(NamedTuple):
    """What one tick of a round cost."""

    cpu_us: float
    patch_bytes: float


class Relica:
    """The workload in this process."""

    def __init__(self, workload):
        self._world, self._views, self._play = workload()
        self._encoder = StateEncoder(self._world)
        self._played = 0
        for view in self._views:
            self._encoder.full_state(view)

    def round(self, ticks):
        play, encoder, views = self._play, self._encoder, self._views
        size, before = 0, time.process_time()
        for tick in range(self._played, self._played + ticks):
            play(tick)
            for patch in encoder.patches(views).values():
                size += len(patch)
        self._played += ticks
        return Tick((time.process_time() - before) * 1e6 / ticks, size / ticks)

    def last_state(self):
        return as_dict(self._world, private=True)


class Peer(subprocess.Popen):
    """The workload in Node.js, on a release of @colyseus/schema."""

    def __init__(self, package, workload):
        command = ["node", Path(__file__).with_name("workloads.mjs"), package, workload.__name__]
        super().__init__(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def round(self, ticks):
        print(ticks, file=self.stdin, flush=True)
        return Tick(*json.loads(self.stdout.readline()))

    def last_state(self):
        self.stdin.close()
        return json.loads(self.stdout.read())


def compare(workload, packages, ticks, rounds):
    """For each round, what it cost Relica and then each package."""
    with ExitStack() as stack:
        peers = [stack.enter_context(Peer(package, workload)) for package in packages]
        sides = [Relica(workload), *peers]
        played = [[side.round(ticks) for side in sides] for _ in range(WARMING_ROUNDS + rounds)]
        ours, *theirs = (side.last_state() for side in sides)
    if any(state != ours for state in theirs):
        raise RuntimeError(f"{workload.__name__}: the two sides did not make the same changes")
    return played[WARMING_ROUNDS:]
