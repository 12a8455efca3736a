"""`server.accounts`."""

import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from relica.accounts import moderation
from relica.accounts.export import Exporter
from relica.accounts.mail import Mail
from relica.accounts.providers import Provider
from relica.accounts.service import AccountHooks, AccountService
from relica.accounts.users import User
from relica.durable.game import Game
from relica.errors import SetupError
from relica.rooms.sign_ins import SignIns
from relica.settings import Settings
from relica.store import Database

MailHook = TypeVar("MailHook", bound=Callable[[Mail], object])
DeleteHook = TypeVar("DeleteHook", bound=Callable[[str], object])
ExportHook = TypeVar("ExportHook", bound=Exporter)


class Accounts:
    """A game's providers and account hooks and, while the server runs, its accounts.

    `who` is an account's id or email. An unknown one raises `Refused("not_found")`.
    """

    def __init__(self) -> None:
        self.hooks = AccountHooks()
        """Internal."""
        self._service: AccountService | None = None

    def add_provider(self, name: str, provider: Provider) -> None:
        """Let clients call `signInWithProvider(name)`. Links are stored under the name."""
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise SetupError(f"a provider's name is made of letters, digits, - and _, not {name!r}")
        if name in self.hooks.providers:
            raise SetupError(f"provider {name!r} is added twice")
        if not provider.client_id:
            raise SetupError(f"provider {name!r} has an empty client_id")
        self.hooks.providers[name] = provider

    def on_mail(self, hook: MailHook) -> MailHook:
        """Send mail with `hook(mail)`, plain or async, in place of `smtp_url`."""
        self.hooks.mail = hook
        return hook

    def on_delete(self, hook: DeleteHook) -> DeleteHook:
        """Call `hook(account_id)`, plain or async, to clear the game's own tables. It is called
        again a minute later, and until it succeeds."""
        self.hooks.deleters.append(hook)
        return hook

    def on_export(self, hook: ExportHook) -> ExportHook:
        """Add the dict from `hook(account_id)`, plain or async, to an account's export."""
        self.hooks.exporters.append(hook)
        return hook

    async def find(self, who: str) -> User | None:
        """The account, or None if there is none."""
        account = await moderation.find(self._running.db, who)
        return User.of(account) if account else None

    async def ban(self, who: str, reason: str) -> None:
        """End the account's tokens and sockets, and refuse it from now on with this reason."""
        async with self._running.follower.change() as change:
            await moderation.ban(change, who, reason)

    async def unban(self, who: str) -> None:
        """Let a banned account in again."""
        async with self._running.follower.change() as change:
            await moderation.unban(change, who)

    async def sign_out(self, who: str) -> None:
        """End all of a registered account's tokens and sockets."""
        async with self._running.follower.change() as change:
            await moderation.sign_out(change, who)

    async def export(self, who: str) -> dict[str, Any]:
        """What is held about the account, as JSON data, with what `on_export` hooks add."""
        return await self._running.export(await moderation.existing(self._running.db, who))

    async def delete(self, who: str) -> None:
        """Once this returns the account is gone, and whatever is left to do will be done."""
        async with self._running.follower.change() as change:
            account = await moderation.delete(change, who)
        await self._running.deletions.carry_out(account.id)

    @asynccontextmanager
    async def serving(
        self,
        settings: Settings,
        db: Database,
        keys: Sequence[str],
        sign_ins: SignIns,
        games: Mapping[str, Game],
    ) -> AsyncIterator[AccountService]:
        """Internal."""
        service = AccountService(settings, db, keys, sign_ins, games, self.hooks)
        async with service.running():
            self._service = service
            try:
                yield service
            finally:
                self._service = None

    @property
    def _running(self) -> AccountService:
        if self._service is None:
            raise RuntimeError("accounts can be reached only while the server runs")
        return self._service
