"""Data as Lua and JavaScript write it: empty tables, and text cut inside a character."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypedDict

import aiohttp
import msgspec
import pytest
from msgspec import Meta, Struct

from relica import Room, Server, message
from relica.protocol.shapes import convert_sent, decode_sent_json
from relica.rooms.payloads import checked, checked_payload
from relica.testing import boot


class Gear(Struct, rename="camel"):
    set_bonus: dict[str, int] = {}
    spares: "list[Gear]" = []


class Buy(Struct, tag=True):
    what: list[str]


class Wear(Struct, tag=True):
    what: Gear


class Packed(Struct, tag=True, array_like=True):
    gear: Gear


class Stacked(Struct, tag=True, array_like=True):
    gear: list[Gear]


class Pair(NamedTuple):
    gear: Gear
    notes: list[str]


class Loadout(TypedDict, total=False):
    gear: Gear


@dataclass
class Kit:
    gear: Gear


CASES = [
    (dict, [], {}),
    (Gear, [], Gear()),
    (Gear | None, [], Gear()),
    (Annotated[dict[str, int], Meta(max_length=2, title="marks")], [], {}),
    (Gear, {"setBonus": [], "spares": [[], {"setBonus": []}]}, Gear({}, [Gear(), Gear()])),
    (dict[str, Loadout], {"a": [], "b": {"gear": []}}, {"a": {}, "b": {"gear": Gear()}}),
    (Kit, {"gear": []}, Kit(Gear())),
    (Pair, [[], []], Pair(Gear(), [])),
    (tuple[Gear, Any, dict | list], [[], [], []], (Gear(), [], [])),
    (list[Buy | Wear], [{"type": "Buy", "what": []}, {"type": "Wear", "what": []}],
     [Buy([]), Wear(Gear())]),
    (list[Stacked | Packed], [["Packed", []], ["Stacked", []]], [Packed(Gear()), Stacked([])]),
]  # fmt: skip


@pytest.mark.parametrize(("shape", "sent", "expected"), CASES)
def test_an_empty_table_is_whichever_of_object_and_list_was_declared(shape, sent, expected):
    as_sent = json.dumps(sent)

    assert convert_sent(sent, shape) == expected
    assert decode_sent_json(as_sent.encode(), shape) == expected
    assert json.dumps(sent) == as_sent


@pytest.mark.parametrize(
    ("shape", "sent", "fault"),
    [
        (Gear, [1], "Expected `object`, got `array`"),
        (Kit, [], "missing required field `gear`"),
        (list[int], {}, "Expected `array`, got `object`"),
        (tuple[Gear], [[], []], "length 1"),
        (Gear, {"setBonus": [], "spares": 1}, r"\$.spares"),
    ],
)
def test_other_faults_are_still_named(shape, sent, fault):
    with pytest.raises(msgspec.ValidationError, match=fault):
        convert_sent(sent, shape)
    with pytest.raises(msgspec.ValidationError, match=fault):
        decode_sent_json(json.dumps(sent).encode(), shape)


def test_commands_and_setups_take_empty_tables():
    assert checked_payload({"dig": None}, "dig", []) is None
    assert checked({"gear": []}, Kit, "setup") == {"gear": {"setBonus": {}, "spares": []}}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (rb'"Ann \ud83d"', "Ann \ufffd"),
        (rb'"\uDE00\ud83d\uD83D\ude00\ud83d\n"', "\ufffd\ufffd\U0001f600\ufffd\n"),
        (rb'"\\ud83d \\\ud83d"', "\\ud83d \\\ufffd"),
        (b'"Ann \xf0\x9f"', "Ann \ufffd"),  # Lua cuts bytes.
    ],
)
def test_half_of_a_character_is_replaced_and_the_rest_kept(body, expected):
    assert decode_sent_json(body, str) == expected


class Armoury(Room):
    def on_join(self, client, options):
        client.send("welcome", options)

    @message("wear")
    def wear(self, client, gear: Gear):
        return gear


async def test_sign_in_joins_and_handlers_take_what_defold_sends():
    server = Server()
    server.define("armoury", Armoury, filter_by=["name"])
    async with boot(server) as booted, aiohttp.ClientSession(booted.url) as http:
        guest = await http.post("/auth/anonymous", data='{"options":[]}')
        bearer = {"Authorization": f"Bearer {(await guest.json())['token']}"}
        assert (await http.post("/auth/logout", data="[]", headers=bearer)).status == 200

        seat = await http.post("/matchmake/joinOrCreate/armoury", data=r'{"name":"Ann \ud83d"}')
        room = await booted.client().take_seat(await seat.json())
        assert await room.wait_for("welcome") == {"name": "Ann \ufffd"}
        assert await room.request("wear", []) == {"setBonus": {}, "spares": []}


def test_integer_keys_may_come_as_the_strings_that_javascript_makes_of_them():
    assert convert_sent([{"1": {"2": 3}, "-4": []}], list[dict[int, dict[str, int]]]) == [
        {1: {"2": 3}, -4: {}}
    ]
    for key in ("01", "-0", "1.0", " 1", "one", "9" * 5000):
        with pytest.raises(msgspec.ValidationError):
            convert_sent({key: 1}, dict[int, int])
