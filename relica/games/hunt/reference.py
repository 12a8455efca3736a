"""The hunt's core rules, on its JSON state."""

from typing import Any

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import (
    LOAD_SWINGS,
    SEAT_STAGGER_TICKS,
    SEATS,
    SWING_TICKS,
    Row,
    scale,
)
from relica.sim import FOREVER, Command, Refused, Simulation, rng


class Hunt(Simulation):
    effects = ("reward", "level", "death")
    catalog: Catalog

    def on_create(self, options: Any) -> None:
        self.state.update(zone=options["zone"], kills=0, heroes=[])
        self._spawn()

    def on_command(self, command: Command) -> None:
        heroes, payload = self.state["heroes"], command.payload
        if command.name != "join":
            raise Refused("unknown_command")
        if len(heroes) == SEATS:
            raise Refused("full")
        hero = {"id": command.player, "name": payload["name"], "class": payload["class"]}
        hero.update(xp=payload["xp"], potions=payload["potions"], chests=0, stamina=LOAD_SWINGS)
        hero.update(status="hunting", hp=self._amount(hero, "health"))
        hero["due_tick"] = self.tick + SWING_TICKS + SEAT_STAGGER_TICKS * len(heroes)
        heroes.append(hero)

    def quiet_ticks(self) -> int:
        due = [hero["due_tick"] for hero in self.state["heroes"] if hero["status"] != "camped"]
        return int(min(due) - self.tick - 1) if due else FOREVER

    def on_tick(self) -> None:
        for hero in self.state["heroes"]:
            if hero["status"] == "camped" or hero["due_tick"] > self.tick:
                continue
            hero["due_tick"] = self.tick + SWING_TICKS
            if hero["status"] == "resting":
                hero.update(status="hunting", hp=self._amount(hero, "health"))
            elif hero["stamina"]:
                self._swing(hero)
            else:
                hero["status"] = "camped"

    def _level(self, hero: Row) -> int:
        return len([level for level in self.catalog.levels if level["xp"] <= hero["xp"]])

    def _amount(self, hero: Row, stat: str) -> int:
        share = self.catalog.classes[hero["class"]]["stats"][stat]
        return scale(self.catalog.strength(self._level(hero)), share)

    def _blow(self, kind: str, attack: int) -> int:
        stats, dice = self.catalog.kinds[kind]["stats"], self.state["rng"]
        if not rng.chance(dice, stats["accuracy"]):
            return 0
        return scale(attack, 1000 + stats["ferocity"] * rng.chance(dice, stats["crit"]))

    def _swing(self, hero: Row) -> None:
        monster = self.state["monster"]
        hero["stamina"] -= 1
        damage = self._blow(hero["class"], self._amount(hero, "attack"))
        monster["hp"] = max(monster["hp"] - damage, 0)
        self.emit("swing", hero["id"], damage)
        if not monster["hp"]:
            self._kill()
            return
        damage = self._blow(monster["kind"], monster["attack"])
        hero["hp"] = max(hero["hp"] - damage, 0)
        self.emit("answer", hero["id"], damage)
        if not hero["hp"]:
            hero.update(status="resting", due_tick=self.tick + self.catalog.rules["rest_ticks"])
            self.emit("death", hero["id"], hero["due_tick"])

    def _kill(self) -> None:
        zone = self.catalog.zones[self.state["zone"]]
        self.state["kills"] += 1
        for hero in self.state["heroes"]:
            if hero["status"] == "hunting":
                level = self._level(hero)
                hero["xp"] += zone["xp"]
                hero["chests"] += rng.chance(self.state["rng"], self.catalog.rules["chest_chance"])
                self.emit("reward", hero["id"], zone["gold"], zone["xp"])
                if self._level(hero) > level:
                    self.emit("level", hero["id"], self._level(hero))
        self._spawn()

    def _spawn(self) -> None:
        zone = self.catalog.zones[self.state["zone"]]
        kind = zone["monsters"][rng.next_int(self.state["rng"], len(zone["monsters"]))]
        stats = self.catalog.monsters[kind]["stats"]
        health = scale(zone["strength"], stats["health"]) * max(len(self.state["heroes"]), 1)
        attack = scale(zone["strength"], stats["attack"])
        self.state["monster"] = {"kind": kind, "hp": health, "health": health, "attack": attack}
        self.emit("enemy", kind)
