"""The simulation: commands, the order of a tick, and what watchers see."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Final, Literal

from relica.games.naval import captain, gunnery, sailing
from relica.games.naval.angles import DEGREE, TURN, turn_between
from relica.games.naval.fleet import Ship, deploy, enemies_of
from relica.games.naval.rules import (
    BATTERIES,
    CLASSES,
    FURLED,
    NIGHTFALL_TICK,
    SEA_RADIUS,
    SECOND,
    SIGNALS,
    Battery,
    Signal,
)
from relica.sim import FOREVER, Command, Refused, Sample, TypedSimulation, View

_THINK_TICKS: Final = 10
_WIND_SHIFT_TICKS: Final = 30 * SECOND
_WIND_SHIFT: Final = 25 * DEGREE


@dataclass(slots=True)
class Sea:
    """A battle's state."""

    ships: list[Ship]
    salvos: list[gunnery.Salvo] = field(default_factory=list)
    wind: int = 0
    coming_wind: int = 0
    flagship: int | None = None
    signal: Signal = "engage"
    over: bool = False


class Battle(TypedSimulation):
    """A command's `player` is the slot of a ship: her place in the setup, as text."""

    state: Sea
    commands: ClassVar[Mapping[str, Any]] = {
        "helm": Literal[-1, 0, 1],
        "sail": Literal[0, 1, 2],
        "fire": Battery,
        "signal": Signal,
    }

    def on_create(self, options: Any) -> None:
        self.state = Sea(deploy(options, self.dice))

    @property
    def ships(self) -> list[Ship]:
        return self.state.ships

    def on_command(self, command: Command) -> None:
        ship, order = self._ship_under_command(command.player), command.payload
        match command.name:
            case "join":
                ship.npc, ship.helm = False, 0
                if order["host"]:
                    self.state.flagship = ship.id
            case "leave":
                ship.npc = True
                self._haul_down_signal(ship)
            case "helm":
                ship.helm = 1000 * order
            case "sail":
                ship.sail = order
            case "fire":
                self._fire(ship, BATTERIES.index(order))
            case "signal":
                self._signal(ship, order)
            case _:
                super().on_command(command)

    def on_tick(self) -> None:
        state, ships, tick = self.state, self.ships, self.tick
        if state.over:
            return
        for ship in ships[tick % _THINK_TICKS :: _THINK_TICKS]:
            if ship.npc and not ship.struck:
                self._think(ship)
        wind = state.wind
        for ship in ships:
            sailing.sail(ship, wind)
        if tick % 2 == 0:
            self._settle_the_sea()
        if state.salvos:
            self._land_salvos()
        if tick == NIGHTFALL_TICK and not state.over:
            self._end("nightfall")

    def quiet_ticks(self) -> int:
        return FOREVER if self.state.over else 0

    def view(self) -> View:
        state = self.state
        view: View = {ship.id: _row(ship) for ship in self.ships}
        view["sea"] = (state.wind // DEGREE, state.flagship, state.signal)
        return view

    @classmethod
    def sample(cls, seed: int) -> Sample:
        from relica.games.naval.samples import sample_battle

        return sample_battle(seed)

    def _ship_under_command(self, slot: str) -> Ship:
        if self.state.over:
            raise Refused("over", "the battle is over")
        for ship in self.ships:
            if str(ship.id) == slot and not ship.struck:
                return ship
        raise Refused("no_ship", "that ship is not in the fight")

    def _signal(self, ship: Ship, signal: Signal) -> None:
        if ship.id != self.state.flagship:
            raise Refused("not_flagship", "only the flagship signals")
        self.state.signal = signal
        self.emit("signal", signal)

    def _haul_down_signal(self, ship: Ship) -> None:
        """A signal that nobody can change would bind the fleet for the rest of the battle."""
        if ship.id == self.state.flagship:
            self.state.signal = SIGNALS[0]

    def _fire(self, ship: Ship, battery: int) -> None:
        if ship.loaded_at[battery] > self.tick:
            raise Refused("reloading", f"the {BATTERIES[battery]} guns are not loaded yet")
        ship.loaded_at[battery] = self.tick + CLASSES[ship.kind].reload_ticks
        target = gunnery.target_of(ship, battery, enemies_of(ship, self.ships))
        if target:
            self.state.salvos.append(gunnery.aim(ship, target, self.tick, self.dice))
        self.emit("broadside", ship.id, battery, target.id if target else None)

    def _think(self, ship: Ship) -> None:
        enemies = enemies_of(ship, self.ships)
        for battery in captain.batteries_to_fire(ship, enemies, self.tick):
            self._fire(ship, battery)
        line = self._line_of_battle()
        obeys = bool(line) and ship is not line[0] and ship.side == line[0].side
        signal = self.state.signal if obeys else SIGNALS[0]
        wanted = captain.plan(ship, enemies, signal, line, self.tick)
        captain.carry_out(ship, wanted, self.ships, self.state.wind)

    def _line_of_battle(self) -> list[Ship]:
        """The flagship and the NPC ships of her side, while she flies a signal that binds them."""
        if self.state.signal == SIGNALS[0] or self.state.flagship is None:
            return []
        flagship = self.ships[self.state.flagship]
        mates = [ship for ship in self.ships if ship.side == flagship.side]
        return [flagship, *(s for s in mates if s.npc and not s.struck and s is not flagship)]

    def _settle_the_sea(self) -> None:
        """What is slow enough to need only every second tick."""
        state = self.state
        sailing.fend_off(self.ships)
        for ship in self.ships:
            sailing.keep_off_the_shoals(ship)
        if self.tick % _WIND_SHIFT_TICKS == 0:
            shift = self.dice.next_int(2 * _WIND_SHIFT + 1) - _WIND_SHIFT
            state.coming_wind = (state.wind + shift) % TURN
        veer = max(-1, min(1, turn_between(state.wind, state.coming_wind)))
        state.wind = (state.wind + veer) % TURN

    def _land_salvos(self) -> None:
        salvos, tick = self.state.salvos, self.tick
        landing = [salvo for salvo in salvos if salvo.lands_at <= tick]
        if not landing:
            return
        self.state.salvos = [salvo for salvo in salvos if salvo.lands_at > tick]
        for salvo in landing:
            self._land(salvo)
        if len({ship.side for ship in self.ships if not ship.struck}) < 2:
            self._end("struck")

    def _land(self, salvo: gunnery.Salvo) -> None:
        ship = self.ships[salvo.target]
        if ship.struck:
            return
        damage = gunnery.wound(ship, salvo.damage)
        self.ships[salvo.shooter].damage_dealt += damage
        self.emit("hit", ship.id, damage, salvo.raking, salvo.shooter)
        if ship.hull == 0:
            ship.struck, ship.sail, ship.helm = True, FURLED, 0
            self._haul_down_signal(ship)
            self.emit("out", str(ship.id))

    def _end(self, cause: str) -> None:
        hulls: dict[int, int] = {}
        for ship in self.ships:
            hulls[ship.side] = hulls.get(ship.side, 0) + ship.hull
        leaders = [side for side, hull in hulls.items() if hull == max(hulls.values())]
        self.state.over = True
        outcome = {
            "winner": leaders[0] if len(leaders) == 1 else None,
            "cause": cause,
            "damage": [ship.damage_dealt for ship in self.ships],
        }
        self.emit("over", outcome)


def _row(ship: Ship) -> tuple[Any, ...]:
    """What changes most comes first and is never negative, which makes frames smallest."""
    return (
        (ship.x + SEA_RADIUS) // 100,
        (ship.y + SEA_RADIUS) // 100,
        ship.heading,
        ship.speed * SECOND // 1_000_000,
        round(ship.rudder / 250),
        ship.sail,
        ship.hull,
        ship.rigging // 10,
        *ship.loaded_at,
        ship.npc,
    )
