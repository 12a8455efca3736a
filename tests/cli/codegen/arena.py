"""Room types with one of everything that is generated, and names that some language reserves."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, ClassVar, Literal, NamedTuple, TypedDict

from msgspec import Struct

from relica import DurableRoom, Inputs, Room, Server, message
from relica.schema import Private, Schema, float32, uint8, uint32
from relica.sim import TypedSimulation


class Team(IntEnum):
    RED = 1
    BLUE = 2


class Item(Schema):
    name: str


class Trinket(Item):
    pass


class Charm(Item):
    pass


class Bag(Item):
    contents: list[Item]
    owner: Player | None


class Player(Schema):
    team: Team
    gold: int
    held: Item | None
    diary: Annotated[list[str], Private()]


class Map(Schema):
    default: uint32
    clone: bool
    größe: float32
    Map: str
    heights: list[float]
    tiles: dict[int, list[Team]]


class ArenaState(Schema):
    phase: Literal["lobby", 'say "go"\n']
    favourite: Charm | None
    players: dict[str, Player]
    floor: list[Item]
    rolls: dict[str, uint8]
    map: Map


class Walk(Struct, tag="walk", rename="camel"):
    to_tile: tuple[int, int]
    then: list[Walk | Wait] = []


class Wait(Struct, tag="wait"):
    ticks: int = 1


class Prices(TypedDict):
    by_slot: dict[int, int]


class Steer(Schema):
    turn: float32


class Track(Room):
    inputs: Inputs[Steer]


class Arena(Room):
    state: ArenaState

    def on_create(self, options):
        self.state = ArenaState(favourite=Charm(name="luck"), rolls={"first": 255})
        self.state.map = Map(default=2**32 - 1, clone=True, größe=0.5, Map="m", heights=[1.5])
        self.state.map.tiles[3] = [Team.RED]

    def on_join(self, client, options):
        self.state.players["ann"] = Player(team=Team.BLUE, gold=2**40 + 1)

    @message("drop")
    def drop(self, client, name: str = "rock") -> None:
        contents = [Trinket(name="ring"), Charm(name="bell"), Item(name=name)]
        self.state.floor.append(Bag(name="bag", contents=contents, owner=self.state.players["ann"]))
        self.state.phase = 'say "go"\n'

    @message("plan")
    def plan(self, client, step: Walk | Wait) -> Wait | None:
        return step if isinstance(step, Wait) else None

    @message('sell "all"')
    async def sell(self, client, prices: Prices) -> int:
        return sum(slot * price for slot, price in prices["by_slot"].items())

    @message(7)
    def wave(self, client):
        pass


class Vein(NamedTuple):
    depth: int
    ore: str


@dataclass
class Dig:
    metres: int = 1


@dataclass
class Gem:
    kind: Literal["gem"]
    facets: tuple[int, Team]


@dataclass
class Fossil:
    kind: Literal["fossil"]
    bones: dict[int, str]


@dataclass(kw_only=True)
class Found:
    tick: int = 0
    finds: list[Gem | Fossil]
    after: Dig | None


@dataclass
class Shaft:
    depth: int = 0


class Mine(TypedSimulation):
    state: Shaft
    commands: ClassVar = {"dig": Dig, "rest": None}
    events: ClassVar = {"found": Found}

    def on_command(self, command):
        if command.name == "dig":
            self.state.depth += command.payload.metres
            finds = [Gem("gem", (8, Team.RED)), Fossil("fossil", {1: "rib"})]
            self.emit(Found(tick=-1, finds=finds, after=command.payload))

    def view(self) -> dict[Literal["north", "south"], Vein]:
        return {"north": Vein(self.state.depth, "tin"), "south": Vein(0, "gold")}


class MineRoom(DurableRoom):
    simulation = Mine
    commands = Mine.commands


server = Server()
server.define("arena", Arena)
server.define("deep mine", MineRoom)
server.define("track", Track)
