"""The simulation: gold, orders and the end."""

from typing import Any, Final

from relica.games.lanes import rules
from relica.games.lanes.dice import face, roll, xorshift32
from relica.games.lanes.field import Castle, Field, Outcome, Soldier
from relica.games.lanes.fighting import Lane, fight
from relica.sim import FOREVER, TICKS_PER_SECOND, Command, Refused, Sample, View

_COIN: Final = TICKS_PER_SECOND


class Siege(Lane):
    """The rules of Lanes: two castles send units at each other."""

    def on_create(self, options: Any) -> None:
        castles = [Castle(rules.CASTLE_HP, rules.START_GOLD * _COIN) for _ in rules.PLAYERS]
        self.state = Field(castles, soldiers=[], next_id=1, dice=self.dice.words()[0] or 1)

    def gold(self, side: int) -> int:
        return self.state.castles[side].purse // _COIN

    def income(self, side: int) -> int:
        """Gold a second."""
        mines = self.state.castles[side].mines
        income = rules.GOLD_PER_SECOND + mines * rules.MINE_GOLD_PER_SECOND
        return 2 * income if self.tick >= rules.RUSH_TICK else income

    def mine_cost(self, side: int) -> int | None:
        mines = self.state.castles[side].mines
        return rules.MINE_COSTS[mines] if mines < len(rules.MINE_COSTS) else None

    # Commands.

    def on_command(self, command: Command) -> None:
        if command.player not in rules.PLAYERS:
            raise Refused("not_a_player", "the players are 0 and 1")
        if self.state.outcome:
            raise Refused("not_playing", "the match is over")
        side = int(command.player)
        if command.name == "spawn":
            self._spawn(side, command.payload)
        elif command.name == "mine":
            self._dig_mine(side)
        elif command.name in ("resign", "leave"):
            self._finish(1 - side, command.name)
        else:
            super().on_command(command)

    def _spawn(self, side: int, name: Any) -> None:
        if not isinstance(name, str) or name not in rules.KINDS:
            raise Refused("invalid", f"the soldiers are {', '.join(rules.KINDS)}")
        state, kind = self.state, rules.KINDS[name]
        if len([s for s in state.soldiers if s.side == side]) >= rules.MAX_SOLDIERS:
            raise Refused("army_full", f"an army is at most {rules.MAX_SOLDIERS} soldiers")
        self._pay(side, kind.cost)
        reach = kind.reach + roll(state, rules.REACH_SPREAD)
        soldier = Soldier(state.next_id, side, name, kind.hp, marched=0, reach=reach)
        state.soldiers.append(soldier)
        state.next_id += 1
        self.emit("spawn", soldier.id)

    def _dig_mine(self, side: int) -> None:
        cost = self.mine_cost(side)
        if cost is None:
            raise Refused("no_more_mines", f"a castle has at most {len(rules.MINE_COSTS)} mines")
        self._pay(side, cost)
        self.state.castles[side].mines += 1
        self.emit("mine", f"castle{side}")

    def _pay(self, side: int, cost: int) -> None:
        if self.gold(side) < cost:
            raise Refused("no_gold", f"that costs {cost} gold")
        self.state.castles[side].purse -= cost * _COIN

    # Time.

    def on_tick(self) -> None:
        if self.state.outcome:
            return
        castles = self.state.castles
        for side, castle in enumerate(castles):
            castle.purse = min(castle.purse + self.income(side), rules.MAX_GOLD * _COIN)
            if self.tick > rules.CRUMBLE_TICK:
                castle.hp -= rules.CRUMBLE_HP_PER_TICK
        fight(self)
        first, second = castles[0].hp, castles[1].hp
        if min(first, second) <= 0:
            self._finish(None if first == second else int(second > first), "castle")

    def quiet_ticks(self) -> int:
        return FOREVER if self.state.outcome else 0

    def _finish(self, winner: int | None, reason: str) -> None:
        outcome = Outcome(None if winner is None else rules.PLAYERS[winner], reason)
        self.state.outcome = outcome
        self.emit("over", {"winner": outcome.winner, "reason": reason})

    def view(self) -> View:
        rows: View = {
            s.id: (s.side, s.kind, s.marched, s.hp, s.ready_tick) for s in self.state.soldiers
        }
        for side, castle in enumerate(self.state.castles):
            income = 0 if self.state.outcome else self.income(side)
            treasury = self.gold(side), income, castle.mines, self.mine_cost(side)
            rows[f"castle{side}"] = (max(castle.hp, 0), *treasury)
        return rows

    @classmethod
    def sample(cls, seed: int) -> Sample:
        """Both sides order something every second, whether or not they can afford it."""
        orders = [*(("spawn", name) for name in rules.KINDS), ("mine", None)]
        word, commands = seed or 1, []
        for tick in range(0, rules.LAST_TICK, TICKS_PER_SECOND // 2):
            name, payload = orders[face(word := xorshift32(word), len(orders))]
            player = rules.PLAYERS[face(word := xorshift32(word), 2)]
            commands.append((tick, Command(name, player, payload)))
        return Sample(commands=commands, ticks=rules.LAST_TICK + TICKS_PER_SECOND)
