"""Serving other content, and heroes who outlive theirs."""

from relica.testing import GameClient
from tests.support.command import run_relica
from tests.support.hunting import GENEROUS, edited_content, new_hero, refusal, serving
from tests.support.server import ServerProcess

REWRITTEN = (
    ("items", '"worn"', '"rusty"'),
    ("classes", '"stout_heart"', '"stone_heart"'),
    ("effects", 'id = "healing"', 'id = "salve"'),
)


async def seasoned_hero(booted):
    hero = await new_hero(booted)
    room = await hero.join()
    await booted.advance(300)
    await room.request("chest", {"all": True})
    await hero.post("/equip", {"itemId": (await hero.items())[0]["id"]})
    await hero.post("/talents", {"talents": {"stout_heart": 1, "heavy_hand": 1}})
    return hero, room


async def test_what_the_content_drops_is_inert_until_it_returns(
    db_location, generous_content, tmp_path
):
    async with serving(db_location, generous_content) as booted:
        hero, room = await seasoned_hero(booted)
        await room.request("leave")
        before, items = await hero.get(), await hero.items()

    rewritten = edited_content(tmp_path / "content", *GENEROUS, *REWRITTEN)
    async with serving(db_location, rewritten) as booted:
        hero = hero.on(booted)
        now, retired = await hero.get(), await hero.items()
        assert [item["id"] for item in retired] == [item["id"] for item in items]
        assert all(item["retired"] and not item["stats"] for item in [*retired, *now["gear"]])
        assert (now["talents"], now["potions"]) == ({"heavy_hand": 1}, {})
        assert len((await hero.get("/away"))["best"]) == 5

        spare = next(item["id"] for item in retired if not item["equipped"])
        assert await refusal(hero.post("/equip", {"itemId": spare})) == "retired"
        assert (await hero.post("/sell", {"itemIds": [spare]}))["gold"] == before["gold"] + 1
        await (await hero.join()).request("leave")

    async with serving(db_location, generous_content) as booted:
        assert await hero.on(booted).get() == before | {"gold": before["gold"] + 1}


async def test_a_hunt_under_way_goes_on_when_its_class_and_zone_are_dropped(
    db_location, generous_content, tmp_path
):
    async with serving(db_location, generous_content) as booted:
        hero, room = await seasoned_hero(booted)
        before = await hero.get()

    renamed = [(file, r"\bwarden\b", "knight") for file in ("classes", "items", "balance")]
    renamed += [(file, "sunny_verge", "shady_verge") for file in ("world", "balance")]
    rewritten = edited_content(tmp_path / "content", *GENEROUS, *REWRITTEN, *renamed)
    async with serving(db_location, rewritten) as booted:
        hero = hero.on(booted)
        back = await hero.join()
        await booted.advance(60)
        now = await hero.post("/talents", {"talents": {"heavy_hand": 2}})
        assert (now["roomId"], now["class"]) == (room.room_id, "knight")
        assert now["gold"] > before["gold"]
        await back.request("leave")
        await hero.join(zone="shady_verge")
        assert (await hero.get())["status"] == "hunting"


async def test_a_portal_left_on_old_content_turns_no_newcomer_away(tmp_path):
    db = str(tmp_path / "relica.db")
    async with serving(db) as booted:
        veteran = await new_hero(booted)
        old_room = await veteran.join()

    renamed = [(file, r"\bwarden\b", "knight") for file in ("classes", "items", "balance")]
    async with serving(db, edited_content(tmp_path / "content", *renamed)) as booted:
        await veteran.on(booted).join()
        await booted.advance(5)
        newcomer = await new_hero(booted, **{"class": "knight"})
        assert (await newcomer.join()).room_id != old_room.room_id


async def test_gear_above_the_heros_level_cannot_be_worn(tmp_path):
    ahead = ("rules", r"next_band_chance = \d+", "next_band_chance = 1000")
    slow = ("rules", r"kills_per_level = .*", "kills_per_level = [[1, 900], [100, 900]]")
    content = edited_content(tmp_path / "content", *GENEROUS, ahead, slow)
    async with serving(str(tmp_path / "relica.db"), content) as booted:
        hero = await new_hero(booted)
        await hero.join()
        await booted.advance(60)
        item = (await hero.items())[0]
        assert await refusal(hero.post("/equip", {"itemId": item["id"]})) == "item_level"


async def test_the_content_flag_serves_another_set(tmp_path):
    content = edited_content(tmp_path / "content", ("world", "Sunny Verge", "Prairie Été"))
    with ServerProcess(tmp_path, "--content", content) as server:
        async with GameClient(server.url) as client:
            assert (await client.get("/api/catalog"))["zones"][0]["name"] == "Prairie Été"


def test_broken_content_is_refused_in_one_line_that_names_the_file_and_the_key(tmp_path):
    content = edited_content(tmp_path / "content", ("world", '"old_tusk"', '"old_tsuk"'))
    run = run_relica("serve", "--port", "0", "--content", content, cwd=tmp_path)
    (line,) = run.stderr.splitlines()
    assert run.returncode == 1
    assert all(part in line for part in ("world.toml", "boss", "old_tsuk"))
    assert not (tmp_path / "relica.db").exists()
