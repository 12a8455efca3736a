import copy
import pickle
from collections import Counter, OrderedDict, defaultdict
from dataclasses import dataclass

import pytest

from relica import LobbyRoom, Room
from relica.protocol.payload import decode_payload, encode_payload
from relica.rooms.metadata import Metadata
from tests.support.rooms import World


@dataclass
class Rules:
    rounds: int = 3


NAMES = {kind.__name__: kind for kind in (Counter, OrderedDict, defaultdict, Rules)}
EDITS = {
    "set()": ["it.add(1)", "it |= {2, 3}", "it ^= {1, 4}", "it -= {2}", "it.pop()", "it.clear()"],
    "Counter()": ["it.update({'a': 2})", "it.update('ab')", "it['c'] += 1", "it -= Counter('b')"],
    "defaultdict(list)": ["it['a'].append(1)", "it['a'].append(2)", "del it['a']"],
    "OrderedDict(a=[], b=2)": ["it.move_to_end('a')", "it['a'] += [1]", "it.popitem(last=False)"],
    "{'a': 1}": ["it['a'] = True", "it |= {'b': {1}}", "it['b'].add(2)", "it.pop('a')"],
    "[]": ["it += [[2]]", "it.insert(-1, [1])", "it[0].append(0)", "it.reverse()", "it *= 2"],
    "[0, 1]": ["it[:1] = [{}, 2]", "it[0]['a'] = 1", "it[1] = []", "it[1].append(1)", "del it[0]"],
    "([],)": ["it[0].append(1)"],
    "Rules()": ["it.rounds = 5", "it.rounds = 6"],
}


async def watched(value):
    """A room with `value` in its metadata, and a lobby's client."""
    world = World(Room)
    world.define("lobby", LobbyRoom)
    room = world.room(await world.join())
    room.metadata = {"it": value}
    lobby = await world.join("lobby")
    await world.advance(1)
    lobby.packets.clear()
    return world, room, lobby


@pytest.mark.parametrize("first", EDITS)
async def test_each_edit_through_a_kept_reference_reaches_lobbies_once(first):
    world, room, lobby = await watched(eval(first, {**NAMES}))
    kept, plain = {**NAMES, "it": room.metadata["it"]}, {**NAMES, "it": eval(first, {**NAMES})}
    for edit in EDITS[first]:
        exec(edit, kept)
        exec(edit, plain)
        await world.advance(1 if first == "Rules()" else 0)

        [(_, (_, listing))] = lobby.messages
        assert repr(kept["it"]) == repr(plain["it"])
        assert listing["metadata"] == decode_payload(encode_payload({"it": plain["it"]})), edit
        lobby.packets.clear()


async def test_an_edit_that_changes_nothing_is_not_announced():
    world, room, lobby = await watched({"tags": {"a"}, "map": "pit", "rules": Rules()})
    it = room.metadata["it"]
    it["tags"].add("a")
    it.update(map="pit")
    await world.advance(5)
    assert lobby.messages == []


async def test_only_an_object_that_cannot_report_needs_a_timer_and_that_ends_with_the_room():
    world = World(Room)
    room = world.room(await world.join())
    room.metadata = {"tags": {"a"}, "votes": Counter(), "none": None}
    assert world.clock.pending == 0
    room.metadata["rules"] = Rules()
    assert world.clock.pending == 1
    room.disconnect()
    await world.advance()
    assert world.clock.pending == 0


async def test_an_edit_of_a_long_list_looks_at_no_other_item(monkeypatch):
    class Item(int):
        def __repr__(self):
            raise AssertionError("the list was read through")

    world = World(Room)
    room = world.room(await world.join())
    room.metadata = {"log": [Item()] * 1000}
    adopted, adopt = [], Metadata.adopt
    monkeypatch.setattr(Metadata, "adopt", lambda self, it: adopted.append(it) or adopt(self, it))
    room.metadata["log"].append("new")
    room.metadata["log"].pop(0)
    await world.advance()
    assert adopted == ["new"]


@pytest.mark.parametrize("first", EDITS)
async def test_a_copy_is_plain(first):
    original = eval(first, {**NAMES})
    _, room, _ = await watched(original)
    for copier in (copy.copy, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))):
        made = copier(room.metadata["it"])
        assert (type(made), made) == (type(original), original)
