"""A server as a whole process: its event loop, signals, logs and open files."""

import asyncio
import gc
import logging
import resource
import signal
from collections.abc import Callable
from contextlib import suppress

import uvloop

from relica.errors import SetupError
from relica.server.handoff import Worker
from relica.server.lifecycle import running
from relica.server.server import Server
from relica.settings import Settings

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)
_OPEN_FILES = (1 << 20, 1 << 16, 10240)  # macOS reports no hard limit, but has one.
_CHECK_SECONDS = 1


def run(server: Server, settings: Settings, announce: Callable[[str], object]) -> None:
    prepare_process("%(name)s")
    uvloop.run(serve_until_signalled(server, settings, None, announce))


def prepare_process(log_source: str) -> None:
    log_format = f"%(asctime)s %(levelname)s {log_source} %(message)s"
    logging.basicConfig(level=logging.INFO, format=log_format)
    _raise_open_files_limit()
    _calm_the_garbage_collector()


async def serve_until_signalled(
    server: Server, settings: Settings, worker: Worker | None, on_serving: Callable[[str], object]
) -> None:
    loop = asyncio.get_running_loop()
    signalled: asyncio.Future[int] = loop.create_future()

    def stop(number: int) -> None:
        if not signalled.done():
            signalled.set_result(number)
        # A second signal ends the process at once. A worker may get each twice, so it waits.
        for each in () if worker else STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)

    for number in STOP_SIGNALS:
        loop.add_signal_handler(number, stop, number)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    async with running(server, settings, worker=worker) as service:
        on_serving(service.url)
        while not signalled.done():
            await asyncio.wait([signalled], timeout=_CHECK_SECONDS)
            if service.parts.durable and service.parts.durable.rooms.broken:
                service.patient = False
                raise SetupError("stopped, as durable rooms could no longer be kept; see the log")
        service.patient = signalled.result() == signal.SIGTERM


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
