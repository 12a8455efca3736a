"""The `hunt` room: seats, actions, and what heroes carry in and out."""

import asyncio

from relica.games.hunt.compiled import CompiledHunt
from relica.games.hunt.items import build_item
from relica.sim import event_id
from tests.support.hunting import DEADLY, edited_content, new_hero, refusal, serving
from tests.support.mine import heard


async def test_a_hero_is_paid_exactly_what_the_room_announced(hunt):
    hero = await new_hero(hunt)
    room = await hero.join()
    await hunt.advance(60)
    await room.request("chest")
    await room.ping()

    paid, rewards = await hero.get(), heard(room, "reward")
    assert rewards and {reward[3] for reward in rewards} == {hero.id}
    assert paid["gold"] == sum(reward[4] for reward in rewards)
    assert paid["xp"] == sum(reward[5] for reward in rewards)
    assert paid["level"] == heard(room, "level")[-1][4]
    assert (paid["status"], paid["roomId"], paid["tick"]) == ("hunting", room.room_id, 1200)
    assert paid["stamina"] == 1000 - len(heard(room, "swing"))

    game = hunt.server.game("hunt")
    assert isinstance(await game.simulation(room.room_id), CompiledHunt)
    items = {item["id"]: item for item in await hero.items()}
    assert len(items) == len(heard(room, "drop")) > 0
    for drop in heard(room, "drop"):
        built = build_item(game.catalog, room.room_id, drop)
        assert built.items() <= items[f"{event_id(room.room_id, drop)}#0"].items()


async def test_a_hero_fights_on_with_the_tab_closed_and_has_one_seat_to_return_to(hunt):
    hero = await new_hero(hunt)
    rooms = await asyncio.gather(*(hero.join("create") for _ in range(4)))
    assert len({room.room_id for room in rooms}) == 1
    await asyncio.gather(*(room.leave() for room in rooms))
    await hunt.advance(600)

    back = await hero.join(zone="boar_run")
    assert back.room_id == rooms[0].room_id
    assert (await back.wait_for("frame"))[:2] == [12_000, True]
    assert (await hero.get())["potions"] == {"healing": 3}


async def test_a_hero_moves_from_a_public_portal_to_one_that_only_friends_enter(hunt):
    host, friend, *strangers = [await new_hero(hunt) for _ in range(4)]
    public = await host.join()
    await strangers[0].join()
    await hunt.advance(30)
    before = await host.get()
    await public.request("leave")
    room_id = (await host.join(private=True, zone=before["zone"])).room_id
    after = await host.get()
    assert (before["private"], after["private"]) == (False, True)
    assert (after["stamina"], after["potions"]) == (before["stamina"], before["potions"])

    await strangers[0].post("/delete")
    assert (await strangers[1].join()).room_id != room_id
    invitation = await friend.client.get(f"/api/rooms/{room_id}")
    assert (invitation["private"], invitation["freeSeats"], invitation["level"]) == (True, 3, 1)
    await friend.join("join_by_id", room_id)
    assert (await friend.get())["roomId"] == room_id


async def test_four_friends_share_a_portal_and_anyone_can_watch(hunt):
    host, *friends, fifth = [await new_hero(hunt, name=f"Hero {n}") for n in range(5)]
    room_id = (await host.join()).room_id
    await friends[0].join()
    for friend in friends[1:]:
        await friend.join("join_by_id", room_id)
    assert await refusal(fifth.join("join_by_id", room_id)) == "room_full"
    assert (await fifth.get())["potions"] == {"healing": 3}

    summary = await hunt.client().get(f"/api/rooms/{room_id}")
    assert (summary["zone"], summary["level"], summary["freeSeats"]) == ("sunny_verge", 1, 0)
    assert [hero["name"] for hero in summary["heroes"]] == [f"Hero {n}" for n in range(4)]

    watchers = [await client.join_by_id(room_id) for client in (hunt.client(), fifth.client)]
    await hunt.advance(10)
    for watcher in watchers:
        assert {swing[3] for swing in heard(watcher, "swing")} == {0, 1, 2, 3}
        assert await refusal(watcher.request("leave")) == "watching"
    assert (await fifth.join()).room_id != room_id
    assert await refusal(host.join("join_by_id", (await fifth.get())["roomId"])) == "already_seated"


async def test_zones_unlock_by_level_and_the_hardest_is_the_default(hunt):
    hero, novice = await new_hero(hunt), await new_hero(hunt)
    assert await refusal(hero.join(zone="boar_run")) == "zone_locked"
    room = await hero.join()
    await hunt.advance(300)
    await room.request("leave")
    assert await room.wait_closed() == 4000
    assert await refusal(hunt.client().get(f"/api/rooms/{room.room_id}")) == "not_found"

    harder = await hero.join()
    grown = await hero.get()
    assert grown["zone"] == grown["zones"][-1] != "sunny_verge"
    assert await refusal(novice.join("join_by_id", harder.room_id)) == "zone_locked"


async def test_bad_options_and_actions_are_refused_by_name(hunt):
    hero = await new_hero(hunt)
    for options in ({"zone": "atlantis"}, {"zone": ["a"]}, {"heroId": 7}):
        assert await refusal(hero.join(**options)) == "invalid"
    assert await refusal(hero.join(heroId="nosuchhero12")) == "not_found"
    assert await refusal(hero.client.join_or_create("hunt")) == "no_player"

    room = await hero.join()
    for action, payload, reason in [
        ("potion", {"potion": 1}, "invalid"),
        ("potion", {"potion": "lemonade"}, "bad_payload"),
        ("potion", {"potion": "might"}, "no_potion"),
        ("chest", {"all": "yes"}, "invalid"),
        ("chest", None, "no_chest"),
        ("rejoin", {"stamina": 1000}, "invalid"),
        ("rejoin", None, "not_camped"),
        ("leave", {"now": True}, "invalid"),
        ("restock", {"potions": {"might": 999}}, "unknown_command"),
        ("loadout", {"talents": {}, "gear": []}, "unknown_command"),
    ]:
        assert await refusal(room.request(action, payload)) == reason, (action, payload)
    await hunt.advance(5)
    assert heard(room, "swing")


async def test_potions_go_in_with_the_join_and_the_rest_come_back_with_the_leave(hunt):
    hero = await new_hero(hunt)
    room = await hero.join()
    await room.request("potion")
    await room.request("leave")
    assert (await hero.get())["potions"] == {"healing": 2}

    room = await hero.join()
    await room.request("potion", {})
    await room.request("potion", {"potion": "healing"})
    assert await refusal(room.request("potion")) == "no_potion"
    await room.request("leave")
    assert (await hero.get())["potions"] == {}


async def test_changing_rooms_does_not_escape_fatigue(hunt):
    hero = await new_hero(hunt)
    for _ in range(2):
        room = await hero.join(zone="sunny_verge")
        await hunt.advance(100)
        tired = (await hero.get())["stamina"]
        await room.request("leave")
    await hero.join()
    assert (await hero.get())["stamina"] == tired < 950


async def test_an_exhausted_hero_camps_until_it_rejoins(hunt):
    hero = await new_hero(hunt)
    await (await hero.join()).drop()
    await hunt.advance(86_400)
    camped = await hero.get()
    assert (camped["status"], camped["stamina"]) == ("camped", 1000)

    room = await hero.join()
    await room.request("rejoin")
    await room.request("rejoin", {"auto": True})
    back = await hero.get()
    assert (back["status"], back["auto"]) == ("hunting", True)


async def test_a_fallen_hero_rests_and_its_deaths_are_counted(db_location, tmp_path):
    async with serving(db_location, edited_content(tmp_path / "content", *DEADLY)) as booted:
        hero = await new_hero(booted)
        room = await hero.join()
        while not heard(room, "death"):
            await booted.advance(10)
        fallen = await hero.get()
        assert (fallen["status"], fallen["untilTick"]) == ("resting", heard(room, "death")[0][4])
        await booted.advance(300)
        assert (await hero.get("/away"))["deaths"] == len(heard(room, "death")) > 1
