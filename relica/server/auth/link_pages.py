"""The pages to which links in mail lead."""

from collections.abc import Awaitable, Callable
from html import escape
from typing import NamedTuple

from aiohttp import web

from relica.accounts.mailed_links import CONFIRM, RESET, Purpose
from relica.accounts.validation import MIN_PASSWORD
from relica.server.auth.page import failing_as, page, sentence
from relica.server.edge import EDGE
from relica.server.errors import Failure, status_of
from relica.server.requests import read_form
from relica.sim import Refused

routes = web.RouteTableDef()


class Form(NamedTuple):
    """The words of a page that asks for a password."""

    purpose: Purpose
    lead: str
    label: str
    autocomplete: str
    button: str
    note: str
    done_title: str
    done: str


_RESET = Form(
    RESET,
    "Choose a new password for",
    "New password",
    "new-password",
    "Set password",
    f"Use at least {MIN_PASSWORD} characters. You will be signed out on every device.",
    "Password changed",
    "Go back to the game, and sign in with your new password.",
)
_CONFIRM = Form(
    CONFIRM,
    "Enter the password with which you registered",
    "Password",
    "current-password",
    "Confirm email",
    "Forgot it? Reset it from the game, which also confirms your email. "
    "If you did not register, close this page.",
    "Email confirmed",
    "You can close this page and go back to the game.",
)


def _failed(failure: Failure) -> web.Response:
    if failure.reason == "link_expired":
        text = "<p>It has expired, or has been used already. Ask for a new one in the game.</p>"
        return page("This link no longer works", text, failure.status)
    return page("That did not work", f"<p>{sentence(failure.message)}</p>", failure.status)


@routes.get("/auth/reset-password")
@failing_as(_failed)
async def reset_form(request: web.Request) -> web.Response:
    return await _show(request, _RESET, request.query.get("token", ""))


@routes.post("/auth/reset-password")
@failing_as(_failed)
async def reset(request: web.Request) -> web.Response:
    return await _submit(request, _RESET, request.app[EDGE].accounts.links.reset_password)


@routes.get("/auth/confirm-email")
@failing_as(_failed)
async def confirm_form(request: web.Request) -> web.Response:
    return await _show(request, _CONFIRM, request.query.get("token", ""))


@routes.post("/auth/confirm-email")
@failing_as(_failed)
async def confirm(request: web.Request) -> web.Response:
    return await _submit(request, _CONFIRM, request.app[EDGE].accounts.links.confirm_email)


async def _submit(
    request: web.Request, form: Form, act: Callable[[str, str], Awaitable[None]]
) -> web.Response:
    edge, fields = request.app[EDGE], await read_form(request)
    token = fields.get("token", "")
    edge.logins.spend(edge.proxies.client_ip(request))
    try:
        await act(token, fields.get("password", ""))
    except Refused as refusal:
        return await _show(request, form, token, refusal)
    return page(form.done_title, f"<p>{form.done}</p>")


async def _show(
    request: web.Request, form: Form, token: str, refusal: Refused | None = None
) -> web.Response:
    account = await request.app[EDGE].accounts.links.account(form.purpose, token)
    email = escape(account.email or "")
    alert = f'<p role="alert">{sentence(str(refusal))}</p>' if refusal else ""
    # The action is relative, so that it works under a proxy's prefix.
    body = f"""<p>{form.lead} <b>{email}</b>.</p>
<form method="post" action="{form.purpose.name}">
<input type="hidden" name="token" value="{escape(token)}">
<input hidden autocomplete="username" value="{email}">
<label for="password">{form.label}</label>
<input id="password" name="password" type="password" autocomplete="{form.autocomplete}"
  required autofocus>
{alert}
<button>{form.button}</button>
</form>
<small>{form.note}</small>"""
    return page(form.purpose.action, body, status_of(refusal) if refusal else 200)
