"""What the measuring commands share: an event loop that cleans up, and their output."""

import asyncio
import math
import resource
import signal
import sys
from collections.abc import Awaitable
from typing import Any, TypeVar

import aiohttp
import uvloop
from msgspec import json

from load.plan import LoadFailed
from relica.errors import SetupError
from relica.store import StoreUnavailable

T = TypeVar("T")

_EXPECTED = (LoadFailed, SetupError, StoreUnavailable, OSError, aiohttp.ClientError)
_INTERRUPTED = 130


def complete(work: Awaitable[T]) -> T:
    """Exits with one line if the work fails, and on a signal once the work has cleaned up."""

    async def interruptibly() -> T:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        return await task

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    try:
        return uvloop.run(interruptibly())
    except asyncio.CancelledError:
        sys.exit(_INTERRUPTED)
    except Exception as error:
        cause = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        if isinstance(cause, _EXPECTED):
            sys.exit(f"error: {str(cause) or 'the server did not answer in time'}")
        raise


def rounded(value: Any) -> Any:
    """Four significant digits, which is more than any of these measurements has."""
    if isinstance(value, dict):
        return {name: rounded(part) for name, part in value.items()}
    if isinstance(value, list):
        return [rounded(part) for part in value]
    if isinstance(value, float):
        return float(f"{value:.4g}") if math.isfinite(value) else sys.float_info.max
    return value


def print_json(value: object) -> None:
    print(json.encode(rounded(value)).decode(), flush=True)
