"""An opponent that sees what a player sees, and gives the commands that a player gives."""

from collections import Counter

from relica.games.lanes import rules
from relica.games.lanes.dice import face, xorshift32
from relica.games.lanes.siege import Siege
from relica.sim import Command

_THINK_TICKS = 12
_MOOD_TICKS = 240
_COUNTERS = {"rider": "pike", "pike": "archer", "archer": "rider", "ogre": "archer"}


def decide(siege: Siege, player: str) -> Command | None:
    if siege.tick % _THINK_TICKS:
        return None
    side = int(player)
    # Its own dice: rolling the simulation's would change the state behind the players' backs.
    seed = siege.dice.words()[1 + side] ^ (siege.tick // _MOOD_TICKS * 0x9E37_79B9 >> 8)
    word = xorshift32(seed & 0xFFFF_FFFF or 1)  # The first output of nearby seeds is alike.
    wish = _wish(siege, side, mood=face(xorshift32(word), 10))
    cost = siege.mine_cost(side) if wish == "mine" else rules.KINDS[wish].cost
    if cost is None or siege.gold(side) < cost:
        return None
    return Command("mine", player) if wish == "mine" else Command("spawn", player, wish)


def _wish(siege: Siege, side: int, mood: int) -> str:
    """Answer the enemy's strongest unanswered kind. When ahead, invest or attack."""
    worth: list[Counter[str]] = [Counter(), Counter()]
    for soldier in siege.state.soldiers:
        kind = rules.KINDS[soldier.kind]
        worth[soldier.side][soldier.kind] += kind.cost * soldier.hp // kind.hp
    ours, theirs = worth[side], worth[1 - side]
    if theirs.total() > ours.total() and mood > 1:
        return _COUNTERS[max(_COUNTERS, key=lambda name: theirs[name] - ours[_COUNTERS[name]])]
    if mood % 2 and siege.tick < rules.RUSH_TICK and siege.mine_cost(side):
        return "mine"
    if mood > 5 and not ours["ogre"]:
        return "ogre"
    return ("pike", "archer", "rider")[(mood + siege.state.next_id) % 3]
