"""The two links that go out by mail: one resets a password, and one confirms an email."""

import hashlib
import hmac
import html
import secrets
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from relica.accounts.mail import Kind, Mail, Mailer
from relica.accounts.passwords import Passwords
from relica.accounts.revocations import RevocationFollower
from relica.accounts.validation import check_password, is_mailable
from relica.sim import Refused
from relica.store.accounts import Account, Reader, account_by_email, account_by_id, now_ms
from relica.store.mailed_links import account_of_link, add_link, count_links, void_links

MAILS_PER_WINDOW = 3
WINDOW_MS = 15 * 60_000
"""Shorter than a link's life, so whoever uses up an address's share leaves it working links."""


class Purpose(NamedTuple):
    """A kind of link, and the words of its mail."""

    name: Kind
    minutes: int
    action: str
    if_unasked: str


RESET = Purpose(
    "reset-password",
    30,
    "Reset your password",
    "If you did not ask for this, ignore it. Your password has not changed.",
)
CONFIRM = Purpose(
    "confirm-email",
    60,
    "Confirm your email",
    "If you did not register, ignore it. Nobody can confirm this address without the link.",
)
LONGEST_MS = max(RESET.minutes, CONFIRM.minutes) * 60_000


class Links:
    """Sends links, and does what each allows, once."""

    def __init__(
        self, follower: RevocationFollower, passwords: Passwords, mailer: Mailer, key: str
    ) -> None:
        self._db = follower.db
        self._change = follower.change
        self._passwords = passwords
        self._mailer = mailer
        self._key = key.encode()

    def send(self, purpose: Purpose, email: str, site: str) -> None:
        """Returns at once, and alike whether or not `email` has an account."""
        self._mailer.post(partial(self._write, purpose, email, site))

    async def is_over_limit(self, purpose: Purpose, email: str, db: Reader | None = None) -> bool:
        address, since_ms = self._address(email), now_ms() - WINDOW_MS
        return (
            await count_links(db or self._db, address, purpose.name, since_ms) >= MAILS_PER_WINDOW
        )

    async def account(self, purpose: Purpose, token: str, db: Reader | None = None) -> Account:
        """Whose link this is. Looking uses nothing up, since mail scanners open links too."""
        db, since_ms = db or self._db, now_ms() - purpose.minutes * 60_000
        account_id = await account_of_link(db, _digest(token), purpose.name, since_ms)
        if account_id and (account := await account_by_id(db, account_id)):
            return account
        raise Refused("link_expired", "this link has expired, or has been used")

    async def reset_password(self, token: str, password: str) -> None:
        await self.account(RESET, token)
        check_password(password)
        password_hash = await self._passwords.hash(password)
        async with self._change() as change:
            account = await self.account(RESET, token, change.transaction)
            # Someone else may have registered this address, and left themselves a way back in.
            for provider in () if account.email_confirmed else account.providers:
                await change.unlink(account, provider)
            await change.save(account._replace(password_hash=password_hash, email_confirmed=True))
            await change.end_tokens(account)
            await void_links(change.transaction, account.id, RESET.name, CONFIRM.name)

    async def confirm_email(self, token: str, password: str) -> None:
        """It takes the password too, or a click would confirm an account that a stranger made."""
        account = await self.account(CONFIRM, token)
        if not await self._passwords.matches(password, account.password_hash):
            raise Refused("wrong_password", "the password is wrong")
        async with self._change() as change:
            account = await self.account(CONFIRM, token, change.transaction)
            await change.save(account._replace(email_confirmed=True))
            await void_links(change.transaction, account.id, CONFIRM.name)

    async def _write(self, purpose: Purpose, email: str, site: str) -> Mail | None:
        if not is_mailable(email):
            return None
        token = secrets.token_urlsafe(24)
        async with self._change() as change:
            transaction = change.transaction
            account = await account_by_email(transaction, email)
            if account is None or await self.is_over_limit(purpose, email, transaction):
                return None
            address = self._address(email)
            await add_link(transaction, _digest(token), purpose.name, account.id, address, now_ms())
        return _mail(purpose, email, f"{site}/auth/{purpose.name}?token={token}")

    def _address(self, email: str) -> str:
        return hmac.digest(self._key, f"mail:{email}".encode(), "sha256")[:16].hex()


def _digest(token: str) -> str:
    return hashlib.sha256(token.strip().encode(errors="replace")).hexdigest()


def _mail(purpose: Purpose, email: str, link: str) -> Mail:
    """It holds no text of a player's, so nobody can write to a stranger through it."""
    subject = f"{purpose.action} for {urlsplit(link).hostname}"
    terms = f"The link works once, within {purpose.minutes} minutes. {purpose.if_unasked}"
    page = f'<p><a href="{html.escape(link)}">{html.escape(subject)}</a></p>\n<p>{terms}</p>\n'
    return Mail(purpose.name, email, subject, link, f"{subject}:\n\n{link}\n\n{terms}\n", page)
