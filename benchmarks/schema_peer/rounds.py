"""Plays a workload on each side in turn, so that a busy spell of the machine falls on all.

Each side has a new process, with nothing else on its heap, and all of them share one core.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

SCHEMA_4, SCHEMA_5 = "schema-4", "@colyseus/schema"
WARMING_ROUNDS = 5  # Above all for Node's compiler.


class Tick(NamedTuple):
    """What one tick of a round cost."""

    cpu_us: float
    patch_bytes: float


class Side(subprocess.Popen):
    """A process that plays the workload."""

    def __init__(self, *command):
        root, pipe = Path(__file__).parents[2], subprocess.PIPE
        super().__init__(command, stdin=pipe, stdout=pipe, text=True, cwd=root)
        if hasattr(os, "sched_setaffinity"):
            self.round(1)  # By now Node has its helper threads, which stay free to use any core.
            os.sched_setaffinity(self.pid, {max(os.sched_getaffinity(0))})

    def round(self, ticks):
        print(ticks, file=self.stdin, flush=True)
        return Tick(*json.loads(self.stdout.readline()))

    def last_state(self):
        self.stdin.close()
        return json.loads(self.stdout.read())


def compare(workload, packages, ticks, rounds):
    """For each round, what it cost Relica and then each package."""
    script = Path(__file__).with_name("workloads.mjs")
    commands = [[sys.executable, "-m", "benchmarks.schema_peer.playing"]]
    commands += [["node", script, package] for package in packages]
    with ExitStack() as stack:
        sides = [stack.enter_context(Side(*command, workload.__name__)) for command in commands]
        played = [[side.round(ticks) for side in sides] for _ in range(WARMING_ROUNDS + rounds)]
        ours, *theirs = (side.last_state() for side in sides)
    if any(state != ours for state in theirs):
        raise RuntimeError(f"{workload.__name__}: the two sides did not make the same changes")
    return played[WARMING_ROUNDS:]
