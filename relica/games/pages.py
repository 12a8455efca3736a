"""The bundled games' pages, and the Python that those pages run."""

import asyncio
import hashlib
import io
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from aiohttp import hdrs, web

from relica.games import hunt
from relica.games.hunt.content_files import BUNDLED_CONTENT
from relica.games.hunt.samples import PROBE_TICKS
from relica.server import Server, json_response
from relica.server.assets import add_assets, add_page

T = TypeVar("T")

_PAGES = ("index", "probe", "naval", "lanes")
_PACKAGE = Path(__file__).parents[1]
_FOR_BROWSERS = ("__init__.py", "errors.py", "sim/**/*.py", "games/**/*.py", "games/**/*.toml")
_PROBE_SEED = 99


def add_pages(server: Server, content: Path | None = None) -> None:
    """`content` is the folder of the hunt being served, if that is not the bundled one."""
    for name in _PAGES:
        add_page(server.routes, name)
    add_assets(server.routes)
    # Read now: a file that is edited or upgraded later is not what this server runs.
    files = browser_files(content)
    archive = _Once(lambda: _archive(files))
    probe = _Once(lambda: hunt.probe(_PROBE_SEED, PROBE_TICKS))

    @server.routes.get("/engine.zip")
    async def engine_archive(request: web.Request) -> web.Response:
        body, tag = await archive.get()
        headers = {hdrs.CACHE_CONTROL: "no-cache", hdrs.ETAG: f'"{tag}"'}
        if any(known.value == tag for known in request.if_none_match or ()):
            return web.Response(status=304, headers=headers)
        return web.Response(body=body, headers=headers, content_type="application/zip")

    @server.routes.get("/api/probe")
    async def probe_hash(request: web.Request) -> web.Response:
        return json_response({"seed": _PROBE_SEED, "ticks": PROBE_TICKS, "hash": await probe.get()})


def browser_files(content: Path | None) -> dict[str, bytes]:
    """The installed package's own simulations, so that a browser runs the very same code."""
    sources = sorted(file for pattern in _FOR_BROWSERS for file in _PACKAGE.glob(pattern))
    names = {file.relative_to(_PACKAGE.parent).as_posix(): file for file in sources}
    for bundled in sorted(BUNDLED_CONTENT.glob("*.toml")):
        names[f"served-content/{bundled.name}"] = (content or BUNDLED_CONTENT) / bundled.name
    return {name: file.read_bytes() for name, file in names.items()}


def _archive(files: dict[str, bytes]) -> tuple[bytes, str]:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            # A bare ZipInfo has a fixed date, so every process and restart gives the same tag.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue(), hashlib.sha256(buffer.getvalue()).hexdigest()[:32]


class _Once(Generic[T]):
    """Work done off the event loop when it is first wanted, however many are asking."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._task: asyncio.Task[T] | None = None

    async def get(self) -> T:
        if self._task is None or self._task.cancelled():
            self._task = asyncio.create_task(asyncio.to_thread(self._work))
        return await asyncio.shield(self._task)
