"""Running the `relica` command in a process of its own."""

import asyncio
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from tests.support.forked import Fork
from tests.support.server import clean_environment


def run_relica(*arguments, cwd=None, typed=None, **variables):
    """With `typed`, its input is a terminal at which that has been typed."""
    with TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        environment = clean_environment(**variables)
        process = Fork(arguments, cwd or Path.cwd(), environment, *outputs, typed)
        try:
            status = process.wait(120)
        finally:
            process.kill()
        return CompletedProcess(arguments, status, *(output.read_text() for output in outputs))


async def relica(*arguments, **options):
    return await asyncio.to_thread(run_relica, *arguments, **options)
