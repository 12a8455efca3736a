"""Keeps a process's memory of revocations in step with the database."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from relica.rooms.sign_ins import SignIns
from relica.store import Database, StoreUnavailable
from relica.store.accounts import AccountChange, changing_accounts
from relica.store.revocations import read_revocations

_PAGE = 2000


class RevocationFollower:
    """Reads new revocations, whichever process or command made them."""

    def __init__(self, db: Database, sign_ins: SignIns) -> None:
        self.db = db
        self.listeners: list[Callable[[set[int]], None]] = []
        """Each is told the holders of whom something has been revoked."""
        self.is_cut_off = False
        """Whether the last poll found no database."""
        self._sign_ins = sign_ins
        self._last = (-1, "")
        self._reading = asyncio.Lock()
        self._untold: set[int] = set()

    @asynccontextmanager
    async def change(self) -> AsyncIterator[AccountChange]:
        """A change that is in force in this process once the block has ended."""
        async with changing_accounts(self.db) as change:
            yield change
        with suppress(StoreUnavailable):  # It has been made, and the next poll will bring it.
            await self._read()

    async def poll(self) -> None:
        """Listeners look at every seat, so they are told only here, however much has changed."""
        try:
            await self._read()
            self.is_cut_off = False
        except StoreUnavailable:
            self.is_cut_off = True
            raise
        finally:
            holders, self._untold = self._untold, set()
            for listener in self.listeners if holders else ():
                listener(holders)

    async def _read(self) -> None:
        async with self._reading:
            while page := await read_revocations(self.db, self._last, _PAGE):
                self._untold.update(map(self._sign_ins.learn, page))
                self._last = page[-1].number, page[-1].account_id
                if len(page) < _PAGE:
                    break
