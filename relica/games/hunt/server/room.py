"""The `hunt` room: who may join, what they carry in and out, and what the fight pays."""

from functools import partial
from typing import Any, ClassVar, cast

import msgspec
from msgspec import json

from relica import Crowd, DurableRoom, Game, Leaderboard, Payout, Player, Trade
from relica.games.hunt import hunt_engine
from relica.games.hunt.constants import MAX_POTIONS, SEATS, Row
from relica.games.hunt.heroes import unlocked_zones
from relica.games.hunt.items import build_item
from relica.games.hunt.reference import Hunt
from relica.games.hunt.server.holdings import (
    DEATHS,
    GOLD,
    XP,
    held,
    level_of,
    potion_balance,
    potions_in_town,
    profile_of,
)
from relica.games.hunt.server.loadout import loadout_in_force
from relica.games.hunt.server.tables import MIGRATIONS
from relica.sim import Command, Event, Refused

ROOM_NAME = "hunt"
LEADERBOARD = "experience"

_READ_CARRY = "SELECT carry FROM hunt_carries WHERE hero_id = $1"
_SAVE_CARRY = """INSERT INTO hunt_carries VALUES ($1, $2)
    ON CONFLICT (hero_id) DO UPDATE SET carry = excluded.carry"""


class JoinOptions(msgspec.Struct, rename="camel"):
    """Which hero a client brings, and where to."""

    hero_id: str | None = None
    zone: str | None = None
    private: bool = False


class Drink(msgspec.Struct, forbid_unknown_fields=True):
    """The `potion` command. By default, the belt's first that heals."""

    potion: str | None = None


class OpenChest(msgspec.Struct, forbid_unknown_fields=True):
    """The `chest` command."""

    all: bool = False


class Rejoin(msgspec.Struct, forbid_unknown_fields=True):
    """The `rejoin` command: leave camp now, or set the standing order to."""

    auto: bool | None = None


class HuntRoom(DurableRoom):
    """A portal for four heroes. `hunt_room` gives it an engine and content."""

    commands: ClassVar = {"potion": Drink, "chest": OpenChest, "rejoin": Rejoin}
    max_players = SEATS
    spectators = True
    leaderboards: ClassVar = {LEADERBOARD: Leaderboard(balance=XP)}
    migrations = MIGRATIONS

    @staticmethod  # Not bound to each content's subclass, so its rules are read only once.
    def settle(effect: Event, payout: Payout) -> None:
        kind, hero_id = effect[0], effect[3]
        if kind == "reward":
            payout.credit(hero_id, GOLD, effect[4])
            payout.credit(hero_id, XP, effect[5])
        elif kind == "drop":
            item = build_item(payout.catalog, payout.room_id, effect)
            payout.give(hero_id, item)
        elif kind == "death":
            payout.credit(hero_id, DEATHS, 1)
        elif kind == "left":
            potions, carry = effect[4:]
            for potion, count in potions.items():
                payout.credit(hero_id, potion_balance(potion), count)
            payout.execute(_SAVE_CARRY, hero_id, json.encode(carry).decode())

    @classmethod
    def choose_player(cls, game: Game, account: str | None, options: Row) -> str | None:
        hero_id = msgspec.convert(options, JoinOptions).hero_id
        if hero_id is not None and account is None:
            raise Refused("unauthorized", "sign in to bring a hero")
        return hero_id

    @classmethod
    def room_options(cls, game: Game, player: Player, options: Row) -> Row:
        catalog, zone = game.catalog, options.get("zone")
        if zone is None:
            return {"zone": unlocked_zones(catalog, level_of(catalog, player))[-1]}
        if zone not in catalog.zones:
            raise Refused("invalid", "there is no such zone")
        return {"zone": zone}

    @classmethod
    def wants_private(cls, game: Game, player: Player, options: Row) -> bool:
        return options.get("private") is True

    @classmethod
    async def plan_join(cls, game: Game, player: Player, room_options: Row) -> Trade:
        catalog, profile = game.catalog, profile_of(player)
        worn = await game.find_items(player.id, profile.gear)
        loadout = loadout_in_force(catalog, profile, level_of(catalog, player), worn)
        in_town = potions_in_town(catalog, player)
        belt = {potion: min(count, MAX_POTIONS) for potion, count in in_town.items()}
        hero = {"name": profile.name, "class": loadout.hero_class, "xp": held(player, XP)}
        payload = {**hero, **loadout.payload(), "potions": belt}
        if carries := await game.sql(_READ_CARRY, player.id):
            payload["carry"] = json.decode(carries[0][0])
        taken = {potion_balance(potion): -count for potion, count in belt.items()}
        return Trade(Command("join", player.id, payload), balances=taken)

    @classmethod
    async def rehearse(cls, crowd: Crowd) -> None:
        """New heroes of each class in turn, in one portal, who now and then ask for a potion."""
        classes = list(cls.simulation.load_catalog(cls.catalog).classes)
        room = None
        for seat in range(crowd.size or SEATS):
            person = await crowd.person()
            form = {"name": f"Hero {seat}", "class": classes[seat % len(classes)]}
            options = {"heroId": (await person.post("/api/heroes", form))["id"]}
            if room is None:
                room = await person.create(crowd.room_type, options)
            else:
                room = await person.join_by_id(room.room_id, options)
            crowd.every(30, partial(room.send, "potion"))


def hunt_room(content: Any) -> type[HuntRoom]:
    """The room class for one set of content, on the compiled engine."""

    class ServedHuntRoom(HuntRoom):
        """The hunt on the compiled engine, with this server's content."""

        simulation = hunt_engine("compiled")
        catalog = content

    return ServedHuntRoom


async def live_hunt(game: Game, room_id: str) -> Hunt:
    return cast(Hunt, await game.simulation(room_id))
