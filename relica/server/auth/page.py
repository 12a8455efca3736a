"""The frame of the few pages that accounts show. They need no build step and no other file."""

import secrets
from collections.abc import Callable, Coroutine
from functools import wraps
from html import escape
from typing import Any

from aiohttp import web

from relica.server.errors import Failure, describe

Route = Callable[[web.Request], Coroutine[Any, Any, web.Response]]

_STYLE = """
:root { color-scheme: light dark; --ink: #1d2026; --paper: #f3f3f0; --card: #fff; --line: #85898f;
  --accent: #2456c8; --on-accent: #fff; --bad: #b3261e }
@media (prefers-color-scheme: dark) { :root { --ink: #e9e9e6; --paper: #14161a; --card: #1f2228;
  --accent: #9db9ff; --on-accent: #10131a; --bad: #ffb4ab } }
* { box-sizing: border-box }
body { margin: 0; padding: min(14vh, 12vw) 12px; background: var(--paper); color: var(--ink);
  font: 1rem/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 26rem; margin: auto; padding: clamp(18px, 5vw, 32px); border-radius: 12px;
  background: var(--card) }
h1 { margin: 0; font-size: 1.375rem; line-height: 1.25 }
p { margin: 12px 0 0 }
label { display: block; margin: 20px 0 6px; font-weight: 600 }
input, button { width: 100%; min-height: 44px; padding: 8px 12px; border-radius: 8px;
  font: inherit }
input { border: 1px solid var(--line); background: none; color: inherit }
button { margin-top: 20px; border: 0; background: var(--accent); color: var(--on-accent);
  font-weight: 600; cursor: pointer }
small { display: block; margin-top: 16px; font-size: .875rem }
[role=alert] { margin-top: 8px; color: var(--bad) }
"""


def page(title: str, body: str, status: int = 200, script: str = "") -> web.Response:
    """`body` and `script` are trusted, so escape whatever goes into them."""
    nonce = secrets.token_urlsafe(12)
    text = f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style nonce="{nonce}">{_STYLE}</style>
<main><h1>{escape(title)}</h1>
{body}
</main>
"""
    if script:
        text += f'<script nonce="{nonce}">{script}</script>\n'
    policy = (
        f"default-src 'none'; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'; "
        "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    headers = {
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",  # The address holds a link's token.
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    content = text.encode(errors="replace")
    return web.Response(
        body=content, status=status, content_type="text/html", charset="utf-8", headers=headers
    )


def sentence(text: str) -> str:
    """A refusal's message, as HTML."""
    return escape(f"{text[:1].upper()}{text[1:].removesuffix('.')}.")


def failing_as(show: Callable[[Failure], web.Response]) -> Callable[[Route], Route]:
    """A person reads these routes' errors, so they are pages and not JSON."""

    def decorate(route: Route) -> Route:
        @wraps(route)
        async def guarded(request: web.Request) -> web.Response:
            try:
                return await route(request)
            except Exception as error:
                return show(describe(error, request))

        return guarded

    return decorate
