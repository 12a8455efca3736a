"""Plays the samples in two new processes, whose sets of strings iterate in different orders.

They are compared with each other and not with this one, whose order is random and whose classes a
test may have patched. So the result is the same every time.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import Any

from relica.testing.determinism.comparisons import compare_sights, sights
from relica.testing.determinism.findings import Finding
from relica.testing.determinism.play import Fault, Script

_HASH_SEEDS = ("1", "2")
# Replies get a descriptor of their own before anything is imported, since a game may print.
_PROGRAM = f"""
import os, pickle, sys
replies = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
sys.path[:] = pickle.load(sys.stdin.buffer)
from {__name__} import replies_to
with replies:
    for reply in replies_to(sys.stdin.buffer.read()):
        pickle.dump(reply, replies)
"""


class NotPortable(Exception):
    """Another process cannot load the game or its samples."""


def compare_processes(scripts: Sequence[Script]) -> None:
    try:
        request = pickle.dumps([(script.game, script.seed, script.sample) for script in scripts])
    except Exception as error:
        raise NotPortable(error) from error
    labels = [f"with PYTHONHASHSEED={seed}" for seed in _HASH_SEEDS]
    with ExitStack() as stack:
        players = [stack.enter_context(_player(request, seed)) for seed in _HASH_SEEDS]
        for script in scripts:
            while all(pair := [next(player) for player in players]):
                compare_sights(script, pair[0], pair[1], *labels)


def replies_to(request: bytes) -> Iterator[object]:
    """In the new process: each script's sights and then None, or else what went wrong."""
    try:
        wanted = pickle.loads(request)
    except Exception as error:
        yield NotPortable(f"{type(error).__name__}: {error}")
        return
    try:
        for game, seed, sample in wanted:
            yield from sights(Script(game, seed, sample))
            yield None
    except Fault as fault:
        yield fault


@contextmanager
def _player(request: bytes, hash_seed: str) -> Iterator[Iterator[Any]]:
    def replies() -> Iterator[Any]:
        with suppress(EOFError, pickle.UnpicklingError):
            while process.stdout:
                if isinstance(reply := pickle.load(process.stdout), Exception):
                    raise reply
                yield reply
        raise Fault(Finding(f"PYTHONHASHSEED={hash_seed}", "the process ended before the sample"))

    with TemporaryFile() as stdin:
        stdin.write(pickle.dumps(sys.path) + request)
        stdin.seek(0)
        command, env = [sys.executable, "-c", _PROGRAM], {**os.environ, "PYTHONHASHSEED": hash_seed}
        with subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, env=env) as process:
            try:
                yield replies()
            finally:
                process.kill()
