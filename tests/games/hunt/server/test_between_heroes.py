"""Gifts, and the leaderboard."""

import asyncio

from tests.games.hunt.server.test_loot import outcomes_of
from tests.support.hunting import new_hero, refusal


async def test_a_gift_from_a_private_portal_does_not_lead_to_it(hunt):
    host, stranger = await new_hero(hunt), await new_hero(hunt)
    room_id = (await host.join(private=True)).room_id
    await hunt.advance(60)
    await host.post("/give", {"to": stranger.id, "itemIds": [(await host.items())[0]["id"]]})
    (item,) = await stranger.items()
    assert room_id not in str([item, await stranger.get("/gifts"), await stranger.get("/away")])
    clue = item["id"].partition(":")[0]
    assert await refusal(stranger.client.get(f"/api/rooms/{clue}")) == "not_found"
    assert (await stranger.client.get(f"/api/rooms/{room_id}"))["private"]


async def test_a_gift_moves_once_and_never_what_is_worn(veteran, hunt):
    friend = await new_hero(hunt)
    await friend.join()
    before, (worn, spare, contested, *_) = await veteran.get(), await veteran.items()
    earned = (await veteran.get("/away"))["gold"]
    await veteran.post("/equip", {"itemId": worn["id"]})
    gift = {"to": friend.id, "gold": 3, "itemIds": [spare["id"]], "key": "birthday"}
    for change, reason in (
        ({"itemIds": [spare["id"], worn["id"]]}, "equipped"),
        ({"itemIds": ["potion:healing"]}, "not_found"),
        ({"gold": before["gold"] + 1}, "not_enough"),
        ({"gold": -1}, "invalid"),
        ({"gold": 0, "itemIds": []}, "invalid"),
        ({"to": veteran.id}, "invalid"),
        ({"to": "nobody"}, "not_found"),
    ):
        assert await refusal(veteran.post("/give", gift | change)) == reason

    assert await outcomes_of(veteran.post("/give", gift) for _ in range(3)) == [None] * 3
    assert await refusal(veteran.post("/give", gift | {"gold": 4})) == "key_reused"
    assert [(await one.get())["gold"] for one in (veteran, friend)] == [before["gold"] - 3, 3]
    assert [(await one.get("/away"))["gold"] for one in (veteran, friend)] == [earned, 0]
    assert await friend.items() == [spare]

    wear = veteran.post("/equip", {"itemId": contested["id"]})
    give = veteran.post("/give", {"to": friend.id, "itemIds": [contested["id"]]})
    assert await outcomes_of([wear, give]) in ([None, "equipped"], ["not_found", None])


async def test_a_hero_is_found_by_its_id_and_sees_what_it_was_sent(hunt):
    giver, friend = await new_hero(hunt), await new_hero(hunt, name="Bob", **{"class": "ranger"})
    card = {"id": friend.id, "name": "Bob", "class": "ranger", "level": 1}
    assert await giver.client.get(f"/api/cards/{friend.id}") == card
    assert await refusal(hunt.client().get(f"/api/cards/{friend.id}")) == "unauthorized"
    await giver.join()
    await hunt.advance(300)
    item, gift = (await giver.items())[0], {"to": friend.id, "gold": 1}
    await giver.post("/give", gift | {"itemIds": [item["id"]]})
    told = {"number": 1, "from": {"id": giver.id, "name": "Ada"}, "seen": False}
    told |= {"atMs": hunt.server.game("hunt").now_ms(), "gold": 1, "items": 1}
    assert await friend.get("/gifts") == {"gifts": [told | {"itemNames": [item["name"]]}]}

    await asyncio.gather(*(giver.post("/give", gift) for _ in range(50)))
    assert (await friend.post("/gifts/seen", {"upTo": 49}))["unseenGifts"] == 2
    listed = [(one["number"], one["seen"]) for one in (await friend.get("/gifts"))["gifts"]]
    assert listed == [(number, number <= 49) for number in range(51, 1, -1)]
    for up_to, unseen in ((1, 2), (10**30, 0)):
        assert (await friend.post("/gifts/seen", {"upTo": up_to}))["unseenGifts"] == unseen
    await giver.post("/give", gift)
    assert (await friend.get())["unseenGifts"] == 1


async def test_anyone_can_see_the_heroes_in_the_order_of_their_experience(hunt):
    heroes = []
    for name in ("Ada", "Bob", "Cy"):
        heroes.append(await new_hero(hunt, name=name))
        await heroes[-1].join("create")
        await hunt.advance(200)
    await new_hero(hunt, name="Newcomer")
    shown = sorted([await hero.get() for hero in heroes], key=lambda one: (-one["xp"], one["id"]))
    ranked = [
        {"rank": 1 + sum(other["xp"] > one["xp"] for other in shown)}
        | {key: one[key] for key in ("id", "name", "class", "level", "xp")}
        for one in shown
    ]

    stranger, last = hunt.client(), ranked[2]["id"]
    now_ms = hunt.server.game("hunt").now_ms()
    top = await stranger.get(f"/api/leaderboard?limit=2&heroId={last}")
    assert top == {"heroes": ranked[:2], "hero": ranked[2], "total": 3, "asOfMs": now_ms}
    near = await stranger.get(f"/api/leaderboard?limit=2&heroId={last}&around=true")
    assert near["heroes"] == ranked[1:]
    for query in ("limit=101", "offset=-1", "offset=1&around=true"):
        assert await refusal(stranger.get(f"/api/leaderboard?{query}")) == "invalid"
