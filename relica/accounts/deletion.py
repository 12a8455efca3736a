"""The part of deleting an account that needs a running server."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence

from relica.accounts.revocations import RevocationFollower
from relica.durable.game import Game
from relica.store import StoreUnavailable
from relica.store.accounts import now_ms
from relica.store.deletions import (
    claim_deletion,
    due_deletions,
    end_homes,
    erase_account,
    read_seats,
)
from relica.store.seats import take_seats_away
from relica.tasks import resolved

log = logging.getLogger("relica.accounts")

AGAIN_MS = 60_000
"""A deletion is gone through again after this long, for what requests in progress have written."""


class Deletions:
    """Frees a deleted account's seats, calls the game's hooks and erases its players."""

    def __init__(
        self,
        follower: RevocationFollower,
        games: Mapping[str, Game],
        hooks: Sequence[Callable[[str], object]],
        hook_seconds: float,
    ) -> None:
        self._follower = follower
        self._db = follower.db
        self._games = games
        self._hooks = hooks
        self._hook_seconds = hook_seconds

    async def resume(self) -> None:
        """Take up what is due: begun by a command, cut short by a crash, or to be gone over."""
        for account_id in await due_deletions(self._db, now_ms()):
            await self.carry_out(account_id)

    async def carry_out(self, account_id: str) -> bool:
        """False if it is left for later, or for another process."""
        now = now_ms()
        try:
            begun_ms = await claim_deletion(self._db, account_id, now, now + AGAIN_MS)
            if begun_ms is None:
                return False
            await self._follower.poll()  # Its sockets close first, and learn why.
            await self._free_seats(account_id)
            await self._call_hooks(account_id)
            await erase_account(self._db, account_id, now >= begun_ms + AGAIN_MS)
        except StoreUnavailable as error:
            log.warning("deleting account %s will be tried again: %s", account_id, error)
            return False
        except Exception:
            log.exception("deleting account %s failed, and will be tried again", account_id)
            return False
        return True

    async def _free_seats(self, account_id: str) -> None:
        for name, player_id, room_id in await read_seats(self._db, account_id):
            if game := self._games.get(name):
                await game.unseat(player_id)
            else:  # Its room type is no longer served.
                await take_seats_away(self._db, room_id, [player_id], now_ms())
        await end_homes(self._db, account_id, now_ms())

    async def _call_hooks(self, account_id: str) -> None:
        for hook in self._hooks:
            async with asyncio.timeout(self._hook_seconds):
                await resolved(hook(account_id))
