import asyncio

import pytest
from aiohttp import test_utils, web
from app import server

from relica.testing import ServerError, boot


@pytest.fixture
async def town():
    async with boot(server, frozen=True) as booted:
        yield booted


async def settler(town):
    client = town.client()
    await client.sign_in_anonymously()
    return client, await client.join_or_create("base")


async def wood_in(room_type, room):
    return (await server.game(room_type).simulation(room.room_id)).state.wood


async def test_an_offer_goes_to_one_buyer_and_pays_its_absent_seller(town):
    (ada, shop), (_, one), (_, other) = [await settler(town) for _ in range(3)]
    await town.advance(100)
    offer = await shop.request("offer", {"wood": 4, "price": 7})
    assert await ada.get("/api/offers") == [[offer, 4, 7]]
    await shop.drop()

    await asyncio.gather(*(it.request("buy", offer) for it in (one, other)), return_exceptions=True)
    assert sorted([await wood_in("base", it) for it in (shop, one, other)]) == [6, 10, 14]
    await town.advance(0)
    page = await ada.get("/api/leaderboards/richest")
    assert [line["score"] for line in page["standings"]] == [17, 10, 3]


async def test_a_cart_reaches_its_hall_or_comes_back(town):
    ada, base = await settler(town)
    hall = await ada.join_or_create("hall", {"guild": "Oaks"})
    await town.advance(100)
    await base.request("donate", {"guild": "Oaks", "wood": 3})
    await base.request("donate", {"guild": "Nobody", "wood": 5})
    await town.advance(0)
    assert (await wood_in("base", base), await wood_in("hall", hall)) == (7, 3)
    assert (await ada.get("/api/leaderboards/donors"))["own"]["score"] == 3


async def test_a_receipt_pays_once_and_the_shop_is_told(town, monkeypatch):
    told = []

    async def shop(request):
        told.append(await request.json())
        return web.Response()

    (ada, _), (bob, _) = await settler(town), await settler(town)
    paid = {"receipt": "r-1", "player": (await ada.get("/api/me"))["id"], "pack": "pouch"}
    stolen = paid | {"player": (await bob.get("/api/me"))["id"]}
    async with test_utils.RawTestServer(shop) as outside:
        monkeypatch.setenv("SHOP_URL", str(outside.make_url("/")))
        monkeypatch.setenv("SHOP_SECRET", "secret")
        for _ in range(2):
            await town.client("secret").post("/webhooks/receipt", paid)
        for poster in (town.client("secret"), bob):
            with pytest.raises(ServerError, match=r"another request|only the shop"):
                await poster.post("/webhooks/receipt", stolen)
        await town.advance(0)
    assert ((await ada.get("/api/me"))["gold"], told) == (500, [{"delivered": "r-1"}])


async def test_a_guilds_name_cannot_stop_a_base_or_tie_a_hall_to_a_player(town):
    ada, base = await settler(town)
    await town.advance(100)
    for name in ("", "\0", "Oaks\n", "x" * 300):
        await base.request("donate", {"guild": name, "wood": 1})
    await town.advance(0)
    assert await wood_in("base", base) == 10
    player_id = (await ada.get("/api/me"))["id"]
    await ada.join_or_create("hall", {"guild": player_id})
    assert await server.game("hall").find_home(player_id) is None
