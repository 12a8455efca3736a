"""The games that can be loaded, and how a newcomer gets into each."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import UNSET

from load.farm import PLOTS
from load.plan import MOST_ROOMS_BY_PROTOCOL, LoadFailed, Plan
from load.processes import ROOT, relica_environment
from load.swarm import Person, Swarm
from relica.games.hunt.constants import SEATS


@dataclass(frozen=True)
class Game:
    """One game, as its bots know it."""

    room_type: str
    module: str | None
    """Its MODULE:SERVER, unless it is bundled."""
    seats: int
    actions: Sequence[tuple[str, object]]
    is_built: bool = False

    @property
    def is_hunt(self) -> bool:
        return self.room_type == "hunt"

    @property
    def arguments(self) -> list[str]:
        """What `relica serve` and `relica audit` are given."""
        return [self.module] if self.module else []

    async def build_into(self, folder: Path) -> None:
        """As its author would, before serving it."""
        building = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "relica", "build", *self.arguments, "--seeds", "1"),
            cwd=ROOT,
            env=relica_environment({"builds": str(folder)}),
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            said = (await building.communicate())[0].decode()
        finally:
            if building.returncode is None:
                building.kill()
        if building.returncode:
            raise LoadFailed(f"the game could not be built: {said}")

    def player_path(self, person: Person) -> str:
        return f"api/heroes/{person.options['heroId']}" if self.is_hunt else "api/me"

    def options(self, player: str) -> dict[str, object]:
        return {"heroId": player} if self.is_hunt else {}

    async def sign_up(self, swarm: Swarm) -> Person:
        person = Person(token=(await swarm.post("auth/anonymous", {}))["token"])
        if self.is_hunt:
            hero = await swarm.post("api/heroes", {"name": "Load bot"}, person.token)
            person.options = self.options(hero["id"])
        return person

    async def start_room(self, swarm: Swarm, newcomers: list[Person]) -> Person:
        """A player of a full room, which everyone has walked away from."""
        party = [await self.sign_up(swarm) for _ in range(self.seats)]
        newcomers += party
        for person in party:
            person.room_id = party[0].room_id
            how = ("joinById", "") if person.room_id else ("create", self.room_type)
            bot = await swarm.join(person, *how)
            if self.is_hunt:  # Or a hero would camp for good after one load of stamina.
                await bot.request(*_ORDER)
            swarm.drop(bot)
        return party[0]


# A standing order is always accepted, and changes the state whenever it differs from the last.
_ORDER = ("rejoin", {"auto": True})
_HUNT_ACTIONS = (("rejoin", {"auto": False}), _ORDER)

GAMES = {
    "hunt": Game("hunt", None, SEATS, _HUNT_ACTIONS),
    "reference": Game("hunt", "load.reference_hunt:server", SEATS, _HUNT_ACTIONS),
    "built": Game("hunt", "load.reference_hunt:server", SEATS, _HUNT_ACTIONS, is_built=True),
    "mine": Game("mine", "relica.cli.templates.idle.app:server", 1, [("buy_pick", UNSET)]),
    "bazaar": Game("stall", "load.bazaar:server", 1, []),
    **{
        f"farm-{size}": Game(f"farm_{size}", "load.farm:server", 1, [("harvest", UNSET)])
        for size in PLOTS
    },
}


def is_seeded(plan: Plan) -> bool:
    can_seed = GAMES[plan.game].is_hunt and not plan.url
    if plan.fill == "seed" and not can_seed:
        raise LoadFailed("only hunts can be seeded, and only for a server that this run starts")
    return plan.fill == "seed" if plan.fill else can_seed and plan.rooms > MOST_ROOMS_BY_PROTOCOL
