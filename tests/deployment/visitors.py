"""Load bots that stay with one room through every fault, and remember what they were promised."""

import asyncio
import re
import time
from collections import Counter
from itertools import cycle

import aiohttp

from load.plan import LoadFailed

PATIENCE_SECONDS = 2
"""A bot that hears nothing for this long reconnects, as a player would reload the page."""

_PAUSE_SECONDS = 0.2
_RETRIED_CLOSE_CODES = ("1001", "1005", "1006", "4010")  # After any other, the SDKs give up.


class Visitor:
    """A player flips its standing order for ever, and a spectator pings."""

    def __init__(self, swarm, person):
        self.person = person
        self.served_at = 0.0
        """When it sent the latest thing that was answered."""
        self.acknowledged = []
        self.unanswered = 0
        self.turned_away = Counter()
        self._swarm = swarm
        self._token = ""
        self._orders = cycle([False, True])

    async def stay(self):
        while True:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    bot = await self._enter()
                self._token = bot.reconnection_token
                while True:
                    await self._act(bot)
                    await asyncio.sleep(_PAUSE_SECONDS)
            except (LoadFailed, OSError, aiohttp.ClientError) as error:
                closed = re.search(r"closed with code (\d+)", str(error))
                if closed and self._token and closed[1] not in _RETRIED_CLOSE_CODES:
                    self.turned_away[str(error)] += 1
                    self._token = ""
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _enter(self):
        if self._token and self._swarm.bots:
            (last,) = self._swarm.bots
            last.reconnection_token = self._token  # An attempt that failed was given none.
            return await self._swarm.reconnect(last)
        self._swarm.drop(*self._swarm.bots)
        return await self._swarm.join(self.person)

    async def _act(self, bot):
        sent_at = time.monotonic()
        async with asyncio.timeout(PATIENCE_SECONDS):
            await (self._order(bot) if self.person.token else bot.ping())
        self.served_at = sent_at

    async def _order(self, bot):
        auto = next(self._orders)
        self.unanswered += 1
        accepted = await bot.request("rejoin", {"auto": auto})
        self.unanswered -= 1
        if not accepted:
            raise LoadFailed("the standing order was refused")
        self.acknowledged.append(auto)

    def check_against(self, journalled):
        """Each acknowledged order is there, in its turn, and no order is there twice."""
        remaining = iter(journalled)
        assert all(order in remaining for order in self.acknowledged), (
            f"room {self.person.room_id} lost an acknowledged command"
        )
        assert len(journalled) <= len(self.acknowledged) + self.unanswered, (
            f"room {self.person.room_id} journalled a command twice, or one that it refused"
        )
