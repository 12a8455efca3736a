"""What clients do, and what they are told."""

import asyncio
import itertools
from contextlib import contextmanager
from typing import NamedTuple

from relica.durable.errors import CommandFailed, OwnedElsewhere
from relica.durable.served import Wanted
from relica.durable.trade import Trade
from relica.sim import Command, Refused
from relica.store import StoreUnavailable
from tests.simulator.game import GEM_PRICE, PICK_PRICE
from tests.simulator.watching import Watcher

ACCOUNTS = [f"account-{n}" for n in range(6)]
COMMANDS = ("pick", "nap", "leave")
NAP_TICKS = (None, 0, 30, 500)


async def take_seat(process, account, method, where):
    """`where` is a room's id, or its options."""

    async def place(_):
        return Wanted(where) if isinstance(where, str) else Wanted(options=where)

    async def plan(game, player, options):
        return Trade(Command("join", player.id))

    player_id = await process.game.player_id_of(account)
    return await process.served.seat(account, player_id, method, place, plan)


async def send_command(process, account, name, payload):
    def plan(player):
        price = {"ore": -PICK_PRICE} if name == "pick" else {}
        return Trade(Command(name, player.id, payload), balances=price)

    await process.game.trade(await process.game.player_id_of(account), plan)


async def sell_a_gem(process, account):
    player_id = await process.game.player_id_of(account)
    for gem in [it for it in await process.game.items(player_id) if "carats" in it.data][:1]:
        sale = Trade(balances={"ore": GEM_PRICE}, spend_items=[gem.id])
        await process.game.trade(player_id, lambda _, sale=sale: sale)


class Reading(NamedTuple):
    """What a read showed, and between which times of the loop."""

    asked: float
    answered: float
    subject: str
    room_id: str | None
    value: int


class Crowd:
    """The clients of one seed, and all that they remember."""

    def __init__(self, world):
        self._world, self._dice = world, world.dice
        self._numbers = itertools.count()
        self._room_ids = []
        self.acknowledged, self.refused, self.failed, self.unanswered = [], [], [], []
        self.watchers = []
        self.wages_read, self.ticks_read = [], []

    def act(self, process):
        deeds = ("join", "join", "join", *COMMANDS, "sale", "watch", "read", "read", "look")
        deed = self._dice.choice(deeds) if len(self._room_ids) > 2 else "join"
        return self.do(process, self._dice.choice(ACCOUNTS), deed)

    async def do(self, process, account, deed):
        with self._tracked(deed) as number:
            if deed in COMMANDS:
                payload = {"number": number, "ticks": self._dice.choice(NAP_TICKS)}
                await send_command(process, account, deed, payload)
                self.acknowledged.append(number)
            else:
                await getattr(self, f"_{deed}")(process, account)

    @contextmanager
    def _tracked(self, deed):
        """Gives a number for a command to carry, and files it under the answer that it gets."""
        number, asked = next(self._numbers), self._world.loop.time()
        try:
            yield number
        except Refused:
            self.refused.append(number)
        except CommandFailed as error:
            self.refused.append(number)
            self.failed.append(error)
        except OwnedElsewhere:  # A real client would be sent there.
            pass
        except StoreUnavailable as error:
            self.unanswered.append((asked, self._world.loop.time(), deed, error))
            self._world.note("no answer")
        else:
            self._world.note(f"acknowledged {deed}")

    async def _join(self, process, account):
        dice = self._dice
        where = {"shift": dice.choice([0, 0, 130, 900]), "fame": self._world.weather.fame}
        if self._room_ids and dice.random() < 0.3:
            where = dice.choice(self._room_ids)
        method = dice.choice(["joinOrCreate", "joinOrCreate", "create"])
        self._room_ids.append(await take_seat(process, account, method, where))

    async def _sale(self, process, account):
        await sell_a_gem(process, account)

    async def _read(self, process, account):
        time = self._world.loop.time
        asked, player = time(), await process.game.player_of(account)
        wages = player.balances.get("wages", 0)
        self.wages_read.append(Reading(asked, time(), player.id, player.room_id, wages))

    async def _look(self, process, _):
        if self._room_ids:
            time, room_id = self._world.loop.time, self._dice.choice(self._room_ids[-6:])
            asked, simulation = time(), await process.game.simulation(room_id)
            self.ticks_read.append(Reading(asked, time(), room_id, room_id, simulation.tick))

    async def _watch(self, process, account):
        if room_id := (await process.game.player_of(account)).room_id:
            room = await process.rooms.access.find(room_id)
            if not process.rooms.scheduler.viewer_of(room):
                self.watchers.append((room_id, watcher := Watcher(process, room)))
                await asyncio.sleep(self._dice.uniform(0.2, 6))
                watcher.close()
                if watcher.errors:
                    self._world.note("view failed")
