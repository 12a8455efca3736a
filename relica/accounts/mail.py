"""Mail, and its way out: an SMTP server or a hook of the game's."""

import asyncio
import logging
import ssl
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate, make_msgid, parseaddr
from typing import Any, Literal
from urllib.parse import unquote, urlsplit

import aiosmtplib

from relica.accounts.validation import is_loopback
from relica.errors import SetupError
from relica.settings import Settings
from relica.sim import Refused
from relica.tasks import Tasks, resolved

log = logging.getLogger("relica.accounts")

MAX_WAITING = 256

_AT_ONCE = 4
_SEND_SECONDS = 30
_CLOSING_SECONDS = 5

Kind = Literal["reset-password", "confirm-email"]


@dataclass(frozen=True)
class Mail:
    """One message, ready to send. A game that words its own needs only `kind` and `link`."""

    kind: Kind
    to: str
    subject: str
    link: str = field(repr=False)
    text: str = field(repr=False)
    html: str = field(repr=False)


class Smtp:
    """Sends by `smtp_url`. Nothing leaves this machine unencrypted."""

    def __init__(self, url: str, sender: str) -> None:
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("smtp", "smtps") or not parts.hostname:
                raise ValueError
            if parts.path.strip("/") or parts.query or parts.fragment:
                raise ValueError
            encrypted = parts.scheme == "smtps"
            port = parts.port or (465 if encrypted else 587)
        except ValueError:
            raise SetupError(
                "smtp_url should look like smtp://user:password@host:587 or smtps://host, "
                "with any / ? # in the password percent-encoded"
            ) from None
        if sender and not (sender.isprintable() and "@" in parseaddr(sender)[1]):
            raise SetupError("mail_from should look like My Game <noreply@example.com>")
        self._sender = sender
        self._options: dict[str, Any] = {
            "hostname": parts.hostname,
            "port": port,
            "username": unquote(parts.username) if parts.username else None,
            "password": unquote(parts.password) if parts.password else None,
            "use_tls": encrypted,
            "start_tls": not (encrypted or is_loopback(parts.hostname)),
            "tls_context": ssl.create_default_context(),
        }

    async def __call__(self, mail: Mail) -> None:
        site = urlsplit(mail.link).hostname
        sender = self._sender or f"noreply@{'localhost' if is_loopback(site) else site}"
        user, _, domain = mail.to.rpartition("@")
        message = EmailMessage()
        message["From"], message["To"] = sender, Address(username=user, domain=domain)
        message["Subject"], message["Date"] = mail.subject, formatdate(usegmt=True)
        message["Message-ID"] = make_msgid(domain=parseaddr(sender)[1].rpartition("@")[2])
        message["Auto-Submitted"] = "auto-generated"
        message.set_content(mail.text)
        message.add_alternative(mail.html, subtype="html")
        await aiosmtplib.send(message, **self._options)


class Mailer:
    """Works in the background, so that neither a reply nor its delay tells whether mail went."""

    def __init__(self, settings: Settings, hook: Callable[[Mail], object] | None) -> None:
        self._send = hook or (settings.smtp_url and Smtp(settings.smtp_url, settings.mail_from))
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._tasks = Tasks()

    @property
    def configured(self) -> bool:
        return bool(self._send)

    def check_ready(self) -> None:
        if not self._send:
            text = "this server sends no mail: it needs smtp_url, or an accounts.on_mail hook"
            raise Refused("not_configured", text)
        if self._tasks.count >= MAX_WAITING:
            raise Refused("busy", "too much mail is waiting; try again shortly")

    def post(self, write: Callable[[], Coroutine[Any, Any, Mail | None]]) -> None:
        """Send what `write` gives, if anything."""
        self.check_ready()
        self._tasks.start(self._deliver(write))

    async def close(self) -> None:
        await self._tasks.finish(_CLOSING_SECONDS)

    async def _deliver(self, write: Callable[[], Coroutine[Any, Any, Mail | None]]) -> None:
        assert callable(self._send)
        try:
            async with self._turns, asyncio.timeout(_SEND_SECONDS):
                if mail := await write():
                    await resolved(self._send(mail))
        except (aiosmtplib.SMTPException, OSError) as error:
            log.error("a mail was not sent: %r", error)
        except Exception:
            log.exception("a mail was not sent")
