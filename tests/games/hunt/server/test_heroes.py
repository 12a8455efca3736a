"""Making heroes and reading them, and the catalog."""

import asyncio

import aiohttp
import pytest

from relica import Game, StoreUnavailable
from relica.games.hunt.server import replies
from relica.games.hunt.server.names import clean_name
from relica.games.hunt.server.routes import MAX_HEROES
from relica.sim import Refused
from relica.testing import ServerError
from tests.support.hunting import Hero, new_hero, refusal, serving, signed_in


async def test_a_new_hero_waits_in_town_with_potions_to_try(hunt):
    client = await signed_in(hunt)
    made = await client.post("/api/heroes", {"name": " 勇者  <b>", "class": "Ranger"})
    expected = {"name": "勇者 <b>", "class": "ranger", "level": 1, "xp": 0, "gold": 0}
    expected |= {"status": "town", "roomId": None, "tick": None, "potions": {"healing": 3}}
    assert {key: made[key] for key in expected} == expected

    await new_hero(hunt)
    assert await client.get(f"/api/heroes/{made['id']}") == made
    assert await client.get("/api/heroes") == [made]


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("\ufeff Zoe\u0308\u00a0 the  Bold\r\n", "Zoë the Bold"),
        ("\u202eAda\u200b", "Ada"),
        ("می\u200cروم", "می\u200cروم"),
        ("👩\u200d🚀", "👩\u200d🚀"),
        ("勇" * 24, "勇" * 24),
        ("e\u0301" * 24, "é" * 24),
    ],
)
def test_a_name_is_taken_as_it_was_meant(typed, name):
    assert clean_name(typed) == name


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("", "at least one"),
        (" \u200d\u0301 ", "at least one"),
        ("A\0da", "control"),
        ("A\nda", "control"),
        ("A\x9bda", "control"),
        ("a" * 25, "24 characters"),
        ("🐉" * 19, "72 bytes"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(typed, cause):
    with pytest.raises(Refused, match=cause):
        clean_name(typed)


async def test_racing_requests_cannot_pass_the_cap_on_heroes(hunt):
    client = await signed_in(hunt)
    tries = [client.post("/api/heroes", {"name": f"Ada {n}"}) for n in range(MAX_HEROES + 4)]
    outcomes = await asyncio.gather(*tries, return_exceptions=True)
    refused = [outcome.reason for outcome in outcomes if isinstance(outcome, Exception)]
    assert refused == ["too_many_heroes"] * 4
    assert len(await client.get("/api/heroes")) == MAX_HEROES


async def test_a_repeated_creation_makes_one_hero_even_in_the_last_place(hunt):
    client = await signed_in(hunt)
    for key in map(str, range(MAX_HEROES)):
        tries = [client.post("/api/heroes", {"name": "Ada", "key": key}) for _ in range(2)]
        first, second = await asyncio.gather(*tries)
        assert first == second and first["potions"] == {"healing": 3}
    assert len(await client.get("/api/heroes")) == MAX_HEROES
    assert (await new_hero(hunt, key=key)).id != first["id"]

    await client.post(f"/api/heroes/{first['id']}/delete")
    await client.post("/api/heroes", {"name": "Successor"})


async def test_a_deleted_hero_leaves_its_hunt_the_leaderboard_and_every_table(veteran, hunt):
    friend, room_id = await new_hero(hunt), (await veteran.get())["roomId"]
    await (friend.join("join_by_id", room_id) if room_id else friend.join())
    await hunt.advance(120)
    await veteran.post("/watching")
    await veteran.post("/give", {"to": friend.id, "gold": 1})
    await friend.post("/give", {"to": veteran.id, "gold": 1})
    other = await veteran.client.post("/api/heroes", {"name": "Other"})
    assert len((await friend.client.get("/api/leaderboard"))["heroes"]) == 2

    assert await asyncio.gather(*(veteran.post("/delete") for _ in range(3))) == [[other]] * 3

    party = await friend.client.get(f"/api/rooms/{(await friend.get())['roomId']}")
    for listing in (party, await friend.client.get("/api/leaderboard")):
        assert [hero["id"] for hero in listing["heroes"]] == [friend.id]
    gift, card = {"to": veteran.id, "gold": 1}, f"/api/cards/{veteran.id}"
    for attempt in (veteran.get(), friend.post("/give", gift), friend.client.get(card)):
        with pytest.raises(ServerError, match="there is no such hero"):
            await attempt
    assert await refusal(veteran.join()) == "not_found"
    assert [gift["from"] for gift in (await friend.get("/gifts"))["gifts"]] == [None]
    for table in ("hunt_carries", "hunt_marks", "hunt_gifts"):
        sql = f"SELECT 1 FROM {table} WHERE hero_id = $1"
        assert await hunt.server.db.fetch(sql, veteran.id) == []


async def test_only_its_owner_can_see_a_hero_or_act_for_it(hunt):
    hero, host = await new_hero(hunt), await new_hero(hunt)
    room, before = await host.join(), await hero.get()
    for client, reason in ((host.client, "forbidden"), (hunt.client(), "unauthorized")):
        stranger = Hero(client, hero.id)
        posts = ("/equip", "/unequip", "/sell", "/potions", "/talents", "/away/seen")
        posts += ("/talents/learn", "/give", "/gifts/seen", "/watching", "/delete")
        tries = [stranger.get(path) for path in ("", "/items", "/sale", "/gifts", "/away")]
        tries += [stranger.post(path) for path in posts]
        tries += [stranger.join(), stranger.join("join_by_id", room.room_id)]
        assert {await refusal(attempt) for attempt in tries} == {reason}
    assert await refusal(hunt.client().get("/api/heroes")) == "unauthorized"
    assert await refusal(hunt.client().post("/api/heroes", {"name": "Ada"})) == "unauthorized"
    assert await hero.get() == before


BAD_NEW_HEROES = [{}, [], {"name": 7}, {"name": " "}, {"name": "Ada", "class": "bard"}]
BAD_QUERIES = ["limit=0", "limit=201", "limit=x", "cursor=1-00", f"cursor={'9' * 30}-41"]
BAD_QUERIES += ["sort=luck", "slot=tail", "rarity=common,odd", "spare=x", f"text={'a' * 201}"]
BAD_QUERIES += [
    f"cursor={cursor.hex()}"
    for cursor in (
        *(b"\xff", b'["price",[0,"",1,"a"]]', b'["newest",[0,"",1,"\\u0000"]]'),
        b'["newest",[0,"",18000000000000000000,"a"]]',
    )
]
BAD_BODIES = [
    ("/equip", {}),
    ("/unequip", {"itemId": 7}),
    ("/sell", {"itemIds": []}),
    ("/sell", {"itemIds": ["a"] * 1501}),
    ("/potions", {"potion": "lemonade"}),
    ("/potions", {"potion": "healing", "count": -1}),
    ("/potions", {"potion": "healing", "count": 1.5}),
    ("/potions", {"potion": "healing", "count": 10**19}),
    ("/potions", {"potion": "healing", "price": 0}),
    ("/potions", {"potion": "healing", "key": "a\0"}),
    ("/potions", {"potion": "healing", "key": "k" * 65}),
    ("/talents", {"talents": {"stout_heart": -1}}),
    ("/talents", {"talents": {"Stout Heart": 1}}),
    ("/talents/learn", {"talent": "Stout Heart"}),
    ("/gifts/seen", {"upTo": -1}),
    ("/delete", {"really": True}),
]


async def test_bad_input_is_refused_and_changes_nothing(hunt):
    hero = await new_hero(hunt)
    client, before = hero.client, await hero.get()
    for body in BAD_NEW_HEROES:
        assert await refusal(client.post("/api/heroes", body)) == "invalid", body
    for query in BAD_QUERIES:
        assert await refusal(hero.get(f"/items?{query}")) == "invalid", query
    for path, body in BAD_BODIES:
        assert await refusal(hero.post(path, body)) == "invalid", body
    for unknown in ("nosuchthing1", "%00", "x" * 500):
        assert await refusal(client.get(f"/api/heroes/{unknown}")) == "not_found"
        assert await refusal(client.get(f"/api/rooms/{unknown}")) == "not_found"
    assert await refusal(hero.post("/equip", {"itemId": "a\0b"})) == "not_found"
    assert await client.get("/api/heroes") == [before]


async def test_a_hero_is_read_from_what_is_saved_while_its_room_is_shut(hunt, monkeypatch):
    async def failing(game, room_id):
        raise StoreUnavailable("the room is not ready yet")

    async def hanging(game, room_id):
        await asyncio.Event().wait()

    hero = await new_hero(hunt)
    room = await hero.join()
    await hunt.advance(60)
    live = await hero.get()
    monkeypatch.setattr(replies, "ROOM_WAIT_SECONDS", 0.01)
    for simulation in (failing, hanging):
        monkeypatch.setattr(Game, "simulation", simulation)
        saved = await hero.get()
        assert (saved["status"], saved["roomId"], saved["tick"]) == ("hunting", room.room_id, None)
        assert saved["gold"] == live["gold"] > 0


async def test_the_catalog_is_public_and_is_sent_only_if_it_changed(tmp_path):
    async with serving(str(tmp_path / "relica.db")) as booted, aiohttp.ClientSession() as http:
        url = f"{booted.url}/api/catalog"
        async with http.get(url) as first:
            catalog = await first.json()
        assert [len(catalog[table]) for table in ("classes", "maps", "zones")] == [6, 7, 31]
        assert catalog["itemCount"] >= 4302

        tag = first.headers["ETag"]
        for known, status in ((tag, 304), (f'"old", W/{tag}', 304), ('"old"', 200)):
            async with http.get(url, headers={"If-None-Match": known}) as again:
                assert again.status == status
