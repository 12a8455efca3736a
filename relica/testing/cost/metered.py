"""The server under measurement. It is a process of its own, so its CPU time is only its own."""

import asyncio
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import uvloop
from aiohttp import web

from relica.errors import SetupError
from relica.server import Server, json_response
from relica.server.edge import EDGE
from relica.server.lifecycle import running
from relica.server.simulations import use_builds
from relica.settings import BULK, resolve

METER_PATH = "/__meter"
_STOP_SECONDS = 10


class Reading(NamedTuple):
    """The server's running totals at one moment."""

    seconds: float
    cpu_seconds: float
    bytes_sent: int
    messages_sent: int


@contextmanager
def metered_server(load: Callable[[], Server], key: str) -> Iterator[str]:
    """Yields its URL. It has a database of its own, and stops when this process does."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    with tempfile.TemporaryDirectory() as folder:
        settings = {"host": "127.0.0.1", "port": 0, "db": str(Path(folder, "cost.db"))}
        process = context.Process(target=_run, args=(load, {**settings, "secret": key}, theirs))
        process.start()
        theirs.close()
        try:
            yield _url_from(ours)
        finally:
            ours.close()
            process.join(_STOP_SECONDS)
            process.kill()


def _url_from(pipe: Connection) -> str:
    try:
        return str(pipe.recv())
    except EOFError:
        raise SetupError("the server did not start; its error is above") from None


def _run(load: Callable[[], Server], overrides: dict[str, object], pipe: Connection) -> None:
    server = load()
    use_builds(server)
    uvloop.run(_serve(server, overrides, pipe))


async def _serve(server: Server, overrides: dict[str, object], pipe: Connection) -> None:
    server.routes.post(METER_PATH)(_read_meter)
    async with running(server, resolve(server.settings, {**BULK, **overrides}, {})) as service:
        pipe.send(service.url)
        await asyncio.to_thread(pipe.poll, None)  # Until the other end closes.


async def _read_meter(request: web.Request) -> web.Response:
    traffic = request.app[EDGE].traffic
    reading = Reading(
        time.monotonic(), time.process_time(), traffic.bytes_sent, traffic.messages_sent
    )
    return json_response(reading)
