"""Serves the pages that the build makes from `web/`, and a game's own."""

import re
from pathlib import Path

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from relica.errors import SetupError

STATIC = Path(__file__).with_name("static")

# The system's table, which serves for the rest, differs by machine; a wrong type stops these.
_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".mjs": "text/javascript; charset=utf-8",
    ".wasm": "application/wasm",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
}
_POLICY = (
    "default-src 'self'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "style-src 'self' 'unsafe-inline'",
    "img-src 'self' data: blob:",
    "font-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
)
_GUARDS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_ASSET_NAME = re.compile(r"(\w[\w.-]{0,99}/)?\w[\w.-]{0,199}", re.ASCII)
_CODE_OR_DATA = re.compile(r"\.(py[cix]?|db|sqlite3?)(-wal|-shm|-journal)?$", re.IGNORECASE)
_CLIENT = "relica-client.js"
_CLIENT_FILES = (_CLIENT, "relica-client.licenses.md")
_NOT_BUILT = """<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="dark light">
<link rel="icon" href="data:,">
<title>Relica is running</title>
<body style="font: 18px/1.5 system-ui; max-width: 36em; margin: 15vh auto; padding: 0 1em">
<h1>Relica is running, but this page is not built</h1>
<p>Rooms and the API work. The pages are built with npm, which this install went without.
<p>Install Node.js 20.19+ or 22.12+, with npm. Then, in a checkout, run <code>make run</code>
again; otherwise reinstall Relica with <code>pip install --force-reinstall --no-cache-dir</code>.
"""


def page_file(name: str) -> Path:
    return STATIC / ("" if name == "index" else name) / "index.html"


def add_page(routes: web.RouteTableDef, name: str) -> None:
    """Serve the page "index" at `/`, and any other at `/NAME`."""
    if name == "index":
        routes.get("/")(_page(name))
    else:
        routes.get(f"/{name}")(_page(name))
        routes.get(f"/{name}/")(_without_slash(name))


def add_assets(routes: web.RouteTableDef, prefix: str = "") -> None:
    routes.get(prefix + "/assets/{name:.+}")(_asset)


def add_folder(routes: web.RouteTableDef, folder: Path) -> None:
    """Serve a game's own files, and beside them the client package."""
    if not folder.is_dir():
        raise SetupError(f"cannot serve the files of {folder}: there is no such folder")
    root = folder.resolve()
    if any(root.glob("*.py")) or Path.cwd().is_relative_to(root):
        raise SetupError(
            f"cannot serve the files of {folder}, as anyone could then read the game's code or "
            "database; give the page a folder of its own"
        )

    async def own_file(request: web.Request) -> web.StreamResponse:
        name = request.match_info["name"]
        file = _public_file(root, name + "index.html" * (name[-1:] in ("", "/")))
        if file is None and name in _CLIENT_FILES:
            file = STATIC / name
        if file is None:
            raise web.HTTPNotFound
        if file.name == "index.html" and _lacks_its_client(root, file):
            return web.Response(text=_NOT_BUILT, status=503, content_type="text/html")
        return _send(file, {"X-Content-Type-Options": "nosniff", hdrs.CACHE_CONTROL: "no-cache"})

    routes.get("/{name:.*}")(own_file)


def require_database_outside(folder: Path, db: str) -> None:
    if Path(db).resolve().is_relative_to(folder.resolve()):
        raise SetupError(
            f"cannot serve the files of {folder}, as anyone could then read the database {db}"
        )


def _public_file(root: Path, name: str) -> Path | None:
    """None for what is hidden, outside `root`, code or a database, even by way of a link."""
    try:
        file = (root / name).resolve()
        parts = *name.split("/"), *file.relative_to(root).parts
        is_secret = any(part.startswith(".") for part in parts) or _CODE_OR_DATA.search(file.name)
        return None if is_secret or not file.is_file() else file
    except (OSError, ValueError, RuntimeError):
        return None


def _lacks_its_client(root: Path, page: Path) -> bool:
    is_built = (STATIC / _CLIENT).exists() or (root / _CLIENT).exists()
    return not is_built and _CLIENT.encode() in page.read_bytes()


def _page(name: str) -> Handler:
    headers = {**_GUARDS, hdrs.CACHE_CONTROL: "no-cache"}

    async def page(request: web.Request) -> web.Response:
        # Read each time: it is small, and a rebuild needs no restart.
        try:
            status, text = 200, page_file(name).read_text(encoding="utf-8")
        except FileNotFoundError:
            status, text = 503, _NOT_BUILT
        return web.Response(text=text, status=status, headers=headers, content_type="text/html")

    return page


def _without_slash(name: str) -> Handler:
    """A page's links are relative to `/NAME`. So is this redirect, to keep a proxy's prefix."""

    async def redirect(request: web.Request) -> web.Response:
        query = request.rel_url.raw_query_string
        raise web.HTTPFound(f"../{name}?{query}" if query else f"../{name}")

    return redirect


async def _asset(request: web.Request) -> web.FileResponse:
    name = request.match_info["name"]
    file = STATIC / "assets" / name
    if not (_ASSET_NAME.fullmatch(name) and file.is_file()):
        raise web.HTTPNotFound
    # Each name holds a hash or a version, so its bytes never change.
    return _send(file, {**_GUARDS, hdrs.CACHE_CONTROL: "public, max-age=31536000, immutable"})


def _send(file: Path, headers: dict[str, str]) -> web.FileResponse:
    if file.suffix in _TYPES:
        headers[hdrs.CONTENT_TYPE] = _TYPES[file.suffix]
    return web.FileResponse(file, headers=headers)
