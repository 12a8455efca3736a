"""The accounts of one running server."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from relica.accounts.credentials import Credentials
from relica.accounts.deletion import Deletions
from relica.accounts.export import Exporter, export
from relica.accounts.mail import Mail, Mailer
from relica.accounts.mailed_links import LONGEST_MS, Links
from relica.accounts.passwords import Passwords
from relica.accounts.popups import Popups
from relica.accounts.providers import Provider
from relica.accounts.revocations import RevocationFollower
from relica.accounts.tokens import Tokens
from relica.durable.game import Game
from relica.rooms.sign_ins import SignIns
from relica.settings import Settings
from relica.store import Database, StoreUnavailable
from relica.store.accounts import Account, now_ms
from relica.store.exports import read_holdings
from relica.store.mailed_links import prune_links
from relica.store.revocations import prune_revocations
from relica.tasks import Tasks

log = logging.getLogger("relica.accounts")

POLL_SECONDS = 1.0
RESUME_SECONDS = 10.0
PRUNE_SECONDS = 600.0

_CLOCK_MARGIN_MS = 3_600_000


@dataclass
class AccountHooks:
    """A game's providers and hooks, as `server.accounts` collects them."""

    providers: dict[str, Provider] = field(default_factory=dict)
    mail: Callable[[Mail], object] | None = None
    deleters: list[Callable[[str], object]] = field(default_factory=list)
    exporters: list[Exporter] = field(default_factory=list)


class AccountService:
    """Puts the parts together, and runs what they do in the background."""

    def __init__(
        self,
        settings: Settings,
        db: Database,
        keys: Sequence[str],
        sign_ins: SignIns,
        games: Mapping[str, Game],
        hooks: AccountHooks,
    ) -> None:
        self.sign_ins = sign_ins
        self._passwords = Passwords()
        self._games = games
        self._hooks = hooks
        self.db = db
        self.tokens = Tokens(keys[0], self.sign_ins, settings.second_secret)
        self.follower = RevocationFollower(db, self.sign_ins)
        self.credentials = Credentials(self.follower, self._passwords)
        self.mailer = Mailer(settings, hooks.mail)
        self.links = Links(self.follower, self._passwords, self.mailer, keys[0])
        self.popups = Popups(hooks.providers, keys)
        self.deletions = Deletions(self.follower, games, hooks.deleters, settings.hook_seconds)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Every revocation is known before the block begins."""
        async with AsyncExitStack() as stop:
            stop.callback(self._passwords.close)
            await self.follower.poll()
            chores = Tasks()
            stop.push_async_callback(chores.cancel)
            for seconds, chore in (
                (POLL_SECONDS, self.follower.poll),
                (RESUME_SECONDS, self.deletions.resume),
                (PRUNE_SECONDS, self.prune),
            ):
                chores.start(_repeat(seconds, chore))
            stop.push_async_callback(self.mailer.close)
            yield

    async def export(self, account: Account) -> dict[str, Any]:
        for game in self._games.values():
            await game.players_of(account.id)  # Their rooms pay what they owe.
        return await export(
            account, await read_holdings(self.db, account.id), self._hooks.exporters
        )

    async def prune(self) -> None:
        """Forget what has expired by every machine's clock."""
        before_ms = now_ms() - _CLOCK_MARGIN_MS
        self.sign_ins.forget_expired(before_ms)
        await prune_revocations(self.db, before_ms)
        await prune_links(self.db, before_ms - LONGEST_MS)


async def _repeat(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        await asyncio.sleep(seconds)
        try:
            await chore()
        except StoreUnavailable:
            continue
        except Exception:
            log.exception("%s failed, and will be tried again", chore.__name__)
