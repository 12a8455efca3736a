"""A server as a whole process: its event loop, signals, logs and open files."""

import asyncio
import gc
import logging
import resource
import signal
from contextlib import suppress

import uvloop

from relica.server.lifecycle import running
from relica.server.server import Server
from relica.settings import Settings

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_OPEN_FILES = (1 << 20, 1 << 16, 10240)  # macOS reports no hard limit, but has one.


def run(server: Server, settings: Settings) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s %(message)s")
    _raise_open_files_limit()
    _calm_the_garbage_collector()
    uvloop.run(_serve_until_signalled(server, settings))


async def _serve_until_signalled(server: Server, settings: Settings) -> None:
    stopping = asyncio.Event()

    def stop() -> None:
        stopping.set()
        for number in _STOP_SIGNALS:  # A second signal ends the process at once.
            signal.signal(number, signal.SIG_DFL)

    for number in _STOP_SIGNALS:
        asyncio.get_running_loop().add_signal_handler(number, stop)
    async with running(server, settings) as url:
        print(f"Relica is serving on {url}", flush=True)
        await stopping.wait()


def _calm_the_garbage_collector() -> None:
    """By default each batch of commits starts a collection, and those soon walk every room."""
    gc.freeze()
    gc.set_threshold(30_000, 2, 100)


def _raise_open_files_limit() -> None:
    """Each socket is a file, and the usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for wanted in (hard, *_OPEN_FILES):
        if wanted > soft:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
                return
