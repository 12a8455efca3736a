"""Running the `relica` command in a process of its own, forked from one that has imported it."""

import asyncio
import multiprocessing
import os
import pty
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from relica.cli import main
from tests.support.server import clean_environment

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    ["pytest", "relica.cli.replaying", "relica.store.postgres", "tests.cli.vault", __name__]
)


async def relica(*arguments, typed=None, **variables):
    """With `typed`, its input is a terminal at which that has been typed."""
    with TemporaryDirectory() as name:
        folder, environment = Path(name), clean_environment(**variables)
        process = _FORKS.Process(target=_run, args=(arguments, environment, typed, folder))
        process.start()
        try:
            await asyncio.to_thread(process.join, 120)
        finally:
            process.kill()
        outputs = ((folder / stream).read_text() for stream in "12")
        return CompletedProcess(arguments, process.exitcode, *outputs)


def _run(arguments, environment, typed, folder):
    os.environ.clear()
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(os.open(folder / str(stream), os.O_WRONLY | os.O_CREAT), stream)
    if typed is not None:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed.encode())
        sys.stdin = os.fdopen(terminal)
    sys.argv = ["relica", *arguments]
    try:
        main()
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)
