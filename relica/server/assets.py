"""Serves the pages that the build makes from `web/`."""

import re
from pathlib import Path

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

STATIC = Path(__file__).with_name("static")

# The system's table, which serves for the rest, differs by machine; a wrong type stops these.
_TYPES = {
    ".css": "text/css; charset=utf-8",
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
    headers = {**_GUARDS, hdrs.CACHE_CONTROL: "public, max-age=31536000, immutable"}
    if file.suffix in _TYPES:
        headers[hdrs.CONTENT_TYPE] = _TYPES[file.suffix]
    return web.FileResponse(file, headers=headers)
