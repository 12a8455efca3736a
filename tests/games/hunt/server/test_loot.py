"""Items, potions and talents, in town and in mid-hunt, and the summary of an absence."""

import asyncio

from relica import Trade
from tests.support.hunting import new_hero, refusal, serving


async def outcomes_of(requests):
    """None for each success and the reason for each refusal, in no order."""
    outcomes = await asyncio.gather(*requests, return_exceptions=True)
    return [outcome.reason if isinstance(outcome, Exception) else None for outcome in outcomes]


def assert_fights_as_built(hero):
    assert hero["health"] == (hero["stats"]["health"] if hero["roomId"] else None)


async def test_gear_and_talents_change_the_hero_and_reach_the_fight(veteran):
    bare, items = await veteran.get(), await veteran.items()
    old, new = next(
        (one, other)
        for one in items
        for other in items
        if one != other and one["slot"] == other["slot"] and "health" in other["stats"]
    )
    await veteran.post("/equip", {"itemId": old["id"]})
    geared = await veteran.post("/equip", {"itemId": new["id"]})
    assert geared["gear"] == [new | {"equipped": True}]
    assert geared["stats"]["health"] > bare["stats"]["health"]
    assert_fights_as_built(geared)

    trained = await veteran.post("/talents", {"talents": {"stout_heart": 2, "heavy_hand": 0}})
    assert trained["talents"] == {"stout_heart": 2}
    assert trained["stats"]["health"] > geared["stats"]["health"]
    for talents, reason in [
        ({"stout_heart": 12, "heavy_hand": 12}, "talent_points"),
        ({"unbroken": 1}, "talent_locked"),
        ({"brute_force": 1}, "unknown_talent"),
    ]:
        assert await refusal(veteran.post("/talents", {"talents": talents})) == reason
    await veteran.join()
    assert (await veteran.get())["health"] == trained["stats"]["health"]

    await veteran.post("/talents", {"talents": {}})
    stripped = await veteran.post("/unequip", {"itemId": new["id"]})
    assert (stripped["gear"], stripped["stats"]) == ([], bare["stats"])
    assert_fights_as_built(stripped)


async def test_talents_learned_on_two_devices_are_all_kept_and_each_once(veteran):
    lessons = [{"talent": name, "key": name} for name in ("stout_heart", "heavy_hand")]
    learning = (veteran.post("/talents/learn", lesson) for lesson in lessons * 2)
    assert await outcomes_of(learning) == [None] * 4
    hero = await veteran.post("/talents/learn", {"talent": "stout_heart"})
    assert hero["talents"] == {"stout_heart": 2, "heavy_hand": 1}
    assert_fights_as_built(hero)
    assert await refusal(veteran.post("/talents/learn", {"talent": "unbroken"})) == "talent_locked"

    # A late repeat undoes nothing that came after it.
    wear = {"itemId": (await veteran.items())[0]["id"], "key": "wear"}
    for path, body in (("/equip", wear), ("/unequip", wear), ("/equip", wear)):
        hero = await veteran.post(path, body)
    assert hero["gear"] == []


async def test_an_item_is_sold_once_and_never_while_worn(veteran):
    before, (worn, first, second, *others) = await veteran.get(), await veteran.items()
    await veteran.post("/equip", {"itemId": worn["id"]})
    for spoiler, reason in ((worn["id"], "equipped"), ("nothing", "not_found")):
        assert await refusal(veteran.post("/sell", {"itemIds": [first["id"], spoiler]})) == reason

    sale = {"itemIds": [first["id"], second["id"], first["id"]]}
    outcomes = await outcomes_of(veteran.post("/sell", sale) for _ in range(6))
    assert (outcomes.count(None), outcomes.count("not_found")) == (1, 5)
    assert (await veteran.get())["gold"] == before["gold"] + first["price"] + second["price"]
    assert await veteran.items() == [worn | {"equipped": True}, *others]

    for item in others[:5]:
        wear = veteran.post("/equip", {"itemId": item["id"]})
        sell = veteran.post("/sell", {"itemIds": [item["id"]]})
        assert await outcomes_of([wear, sell]) in ([None, "equipped"], ["not_found", None])


async def test_racing_purchases_never_overspend(veteran, hunt):
    gold = (await veteran.get())["gold"]
    price = hunt.server.game("hunt").catalog.potions["healing"]["price"]
    count = gold // (2 * price)
    purchase = {"potion": "healing", "count": count}
    outcomes = await outcomes_of(veteran.post("/potions", purchase) for _ in range(8))

    assert (outcomes.count(None), outcomes.count("not_enough")) == (2, 6)
    after = await veteran.get()
    assert after["gold"] == gold - 2 * count * price
    assert after["potions"] == {"healing": 3 + 2 * count}


async def test_a_request_repeated_with_its_key_succeeds_and_counts_once(veteran):
    purchase = {"potion": "healing", "key": "welcome"}
    assert await outcomes_of(veteran.post("/potions", purchase) for _ in range(5)) == [None] * 5

    veteran.client.headers["Idempotency-Key"] = "second"
    bought = [await veteran.post("/potions", {"potion": "healing"}) for _ in range(2)]
    assert bought[0] == bought[1] and bought[0]["potions"] == {"healing": 5}

    item = (await veteran.items())[0]
    sold = [await veteran.post("/sell", {"itemIds": [item["id"]]}) for _ in range(2)]
    assert sold[0]["gold"] == sold[1]["gold"] == bought[0]["gold"] + item["price"]


async def test_potions_bought_while_leaving_and_joining_are_neither_lost_nor_doubled(hunt):
    hero = await new_hero(hunt)
    room = await hero.join()
    await hunt.advance(600)

    def buy():
        return hero.post("/potions", {"potion": "healing"})

    await asyncio.gather(buy(), room.request("leave"), buy())
    _, room, _ = await asyncio.gather(buy(), hero.join(), buy())
    assert (await hero.get())["potions"] == {"healing": 7}
    await room.request("leave")
    assert (await hero.get())["potions"] == {"healing": 7}


async def test_a_full_belt_takes_no_more_potions_and_no_gold(veteran, hunt):
    game = hunt.server.game("hunt")
    await game.trade(veteran.id, lambda _: Trade(balances={"gold": 1_000_000}))
    full = await veteran.post("/potions", {"potion": "healing", "count": 996})
    assert await refusal(veteran.post("/potions", {"potion": "healing"})) == "belt_full"
    assert await veteran.get() == full


async def test_nobody_can_wear_or_sell_the_items_of_another_hero(hunt):
    owner, other = await new_hero(hunt), await new_hero(hunt)
    await owner.join()
    await hunt.advance(60)
    item_id = (await owner.items())[0]["id"]
    assert await refusal(other.post("/equip", {"itemId": item_id})) == "not_found"
    assert await refusal(other.post("/sell", {"itemIds": [item_id]})) == "not_found"


async def test_a_full_bag_overflows_and_its_pages_list_each_item_once(hunt):
    hero = await new_hero(hunt)
    await (await hero.join()).drop()
    await hunt.advance(3000)
    page = await hero.get("/items?limit=64")
    count, listed = page["count"], page["items"]
    assert page["overflow"] == count - page["capacity"] > 0
    summary = await hero.get("/away")

    await hero.post("/sell", {"itemIds": [listed[-1]["id"]]})
    while page["cursor"]:
        page = await hero.get(f"/items?limit=64&cursor={page['cursor']}")
        listed += page["items"]
    assert len(listed) == len({item["id"] for item in listed}) == count == summary["items"]
    found = [item["foundMs"] for item in listed]
    assert found == sorted(found, reverse=True)
    dearest = sorted((item["price"] for item in listed), reverse=True)[:5]
    assert [item["price"] for item in summary["best"]] == dearest


async def test_an_absence_is_summed_up_from_the_last_time_it_was_marked_seen(hunt):
    hero = await new_hero(hunt)
    await hero.join()
    await hunt.advance(300)
    first, then = await hero.get("/away"), await hero.get()
    assert (first["gold"], first["xp"]) == (then["gold"], then["xp"])
    assert first["levels"] == then["level"] - 1 > 0
    assert await hero.get("/away") == await hero.post("/away/seen") == first
    assert not any((await hero.get("/away")).values())

    old_items = await hero.items()
    await hunt.advance(120)
    now, finds = await hero.get(), [item for item in await hero.items() if item not in old_items]
    await hero.post("/sell", {"itemIds": [old_items[0]["id"]]})
    await hero.post("/potions", {"potion": "healing", "count": 2})

    second = await hero.get("/away")
    assert (second["gold"], second["xp"]) == (now["gold"] - then["gold"], now["xp"] - then["xp"])
    assert (second["awayMs"], second["items"]) == (120_000, len(finds))
    assert second["best"] and all(item in finds for item in second["best"])


async def test_time_away_starts_where_watching_ended_even_after_a_restart(
    db_location, generous_content
):
    async with serving(db_location, generous_content) as hunt:
        hero = await new_hero(hunt)
        await hero.join()
        await hunt.advance(100)
        game = hunt.server.game("hunt")
        revision = (await game.player(hero.id)).revision
        then, old_items = await hero.post("/watching"), await hero.items()
        assert then["xp"] and (await game.player(hero.id)).revision == revision
        then_ms = game.now_ms()

    async with serving(db_location, generous_content) as hunt:
        hero, game = hero.on(hunt), hunt.server.game("hunt")
        await hunt.advance((then_ms + 15_000 - game.now_ms()) / 1000)
        now, summary = await hero.get(), await hero.post("/away/seen", {"key": "k"})
        assert abs(summary["awayMs"] - 15_000) <= 50
        assert summary["gold"] == now["gold"] - then["gold"] > 0
        assert summary["xp"] == now["xp"] - then["xp"]
        assert summary["items"] == len(await hero.items()) - len(old_items)

        await hunt.advance(10)
        assert await hero.post("/away/seen", {"key": "k"}) == summary
        assert (await hero.get("/away"))["awayMs"] == 10_000
