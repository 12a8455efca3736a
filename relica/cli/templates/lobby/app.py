"""A tug of war. One player hosts it, friends claim places, and the game pulls for the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from msgspec import Meta, Struct

from relica import HostedRoom, Server
from relica.sim import FOREVER, Command, Refused, Sample, TypedSimulation, View

WINNING_LEAD = 10
REST_TICKS = 10  # Half a second.


def places(setup: Any) -> dict[str, str]:
    """Each slot's team."""
    return {f"{team}-{n}": team for team in ("left", "right") for n in range(setup["team_size"])}


@dataclass
class Puller:
    """One place on the rope."""

    team: str
    npc: bool = True
    rested_at: int = 0


@dataclass
class Rope:
    """All that changes in a match."""

    pullers: dict[str, Puller]
    lead: int = 0


class Tug(TypedSimulation):
    """The rules of a tug of war."""

    state: Rope

    def on_create(self, options: Any) -> None:
        self.state = Rope({slot: Puller(team) for slot, team in places(options).items()})

    def on_command(self, command: Command) -> None:
        puller = self.state.pullers[command.player]
        if command.name in ("join", "leave"):
            puller.npc = command.name == "leave"
        elif self.is_won():
            raise Refused("over", "the tug is won")
        elif self.tick < puller.rested_at:
            raise Refused("tired", "rest before the next pull")
        else:
            self.pull(puller)

    def on_tick(self) -> None:
        for puller in self.state.pullers.values():
            can_pull = self.tick >= puller.rested_at and not self.is_won()
            if puller.npc and can_pull and self.dice.chance(100):
                self.pull(puller)

    def pull(self, puller: Puller) -> None:
        puller.rested_at = self.tick + REST_TICKS
        self.state.lead += 1 if puller.team == "right" else -1
        self.emit("pull", puller.team)
        if self.is_won():
            self.emit("over", {"winner": puller.team})  # This ends the room's game.

    def is_won(self) -> bool:
        return abs(self.state.lead) >= WINNING_LEAD

    def quiet_ticks(self) -> int:
        return FOREVER if self.is_won() else 0

    def view(self) -> View:
        return {"rope": (self.state.lead,)}

    @classmethod
    def sample(cls, seed: int) -> Sample:
        pulls = [(tick, Command("pull", "left-0")) for tick in range(1, 400, 7)]
        return Sample(options={"team_size": 4}, commands=[(0, Command("join", "left-0")), *pulls])


class Setup(Struct, forbid_unknown_fields=True):
    """What the host chooses for a match."""

    team_size: Annotated[int, Meta(ge=1, le=4)] = 2


class TugRoom(HostedRoom):
    """A lobby in which teams form, and then their match."""

    simulation = Tug
    setup = Setup
    commands = {"pull": None}

    @classmethod
    def slots(cls, setup: Any) -> Mapping[str, Any]:
        return places(setup)


server = Server()
server.define("tug", TugRoom)
