import pytest
from app import PICK_PRICE, Mine, server

from relica.testing import ServerError, assert_deterministic, boot


def test_the_mine_is_deterministic():
    assert_deterministic(Mine)


async def test_the_mine_digs_with_nobody_connected_and_its_gold_buys_picks():
    async with boot(server, frozen=True) as booted:
        miner = booted.client()
        await miner.sign_in_anonymously()
        room = await miner.join_or_create("mine")
        with pytest.raises(ServerError, match="not_enough"):
            await room.request("buy_pick")
        await room.drop()

        await booted.advance(3600)
        gold = (await miner.get("/api/me"))["gold"]
        assert gold >= 720

        room = await miner.join_or_create("mine")
        await room.request("buy_pick")
        assert (await miner.get("/api/me"))["gold"] == gold - PICK_PRICE


async def test_the_mine_digs_on_after_its_miner_has_left_and_is_still_theirs():
    async with boot(server, frozen=True) as booted:
        miner = booted.client()
        await miner.sign_in_anonymously()
        room = await miner.join_or_create("mine")
        await room.request("leave")

        await booted.advance(3600)
        assert (await miner.get("/api/me"))["gold"] >= 720
        assert (await miner.join_or_create("mine")).room_id == room.room_id
