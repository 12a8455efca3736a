"""The games that can be loaded, and how a newcomer gets into each."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import UNSET

from load.swarm import Person, Swarm
from relica.games.hunt.constants import SEATS


@dataclass(frozen=True)
class Game:
    room_type: str
    server: Sequence[str]
    """What `relica serve` and `relica audit` are given."""
    seats: int
    actions: Sequence[tuple[str, object]]

    @property
    def is_hunt(self) -> bool:
        return self.room_type == "hunt"

    async def sign_up(self, swarm: Swarm) -> Person:
        person = Person(token=(await swarm.post("auth/anonymous", {}))["token"])
        if self.is_hunt:
            hero = await swarm.post("api/heroes", {"name": "Load bot"}, person.token)
            person.options["heroId"] = hero["id"]
        return person

    async def start_room(self, swarm: Swarm) -> list[Person]:
        """A full room, which everyone has walked away from."""
        party = [await self.sign_up(swarm) for _ in range(self.seats)]
        swarm.drop(await swarm.join(party[0], "create", self.room_type))
        for friend in party[1:]:
            friend.room_id = party[0].room_id
            swarm.drop(await swarm.join(friend))
        return party


# The standing order is always accepted; the others are refused once there is nothing to use.
_ORDER = ("rejoin", {"auto": True})
_HUNT_ACTIONS = (_ORDER, ("potion", UNSET), _ORDER, ("chest", UNSET), _ORDER)

GAMES = {
    "hunt": Game("hunt", (), SEATS, _HUNT_ACTIONS),
    "reference": Game("hunt", ("load.reference_hunt:server",), SEATS, _HUNT_ACTIONS),
    "mine": Game("mine", ("relica.cli.templates.idle.app:server",), 1, [("buy_pick", UNSET)]),
}
