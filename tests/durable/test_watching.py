"""Only a room's players may watch it, unless its class invites spectators."""

import pytest

from relica.testing import ServerError, boot
from tests.support.mine import MineRoom, heard, mine_server, miner


@pytest.fixture
async def private():
    room_class = type("Private", (MineRoom,), {"spectators": False})
    async with boot(mine_server(room_class), frozen=True) as booted:
        yield booted


async def test_a_stranger_cannot_watch_signed_in_or_not(private):
    _, room = await miner(private)
    neighbour, _ = await miner(private, "create")
    for stranger in (private.client(), neighbour):
        with pytest.raises(ServerError, match="only this room's players"):
            await stranger.join_by_id(room.room_id, {"watch": True})


async def test_a_player_can_watch_from_another_device(private):
    client, room = await miner(private)
    watcher = await private.client(client.token).join_by_id(room.room_id, {"watch": True})
    await private.advance(3)
    assert len(heard(watcher, "dig")) == 3


async def test_one_who_leaves_sees_no_more_and_cannot_reconnect(private):
    _, staying = await miner(private)
    client, room = await miner(private)
    watcher = await client.join_by_id(room.room_id, {"watch": True})
    await room.request("leave")
    await private.advance(3)

    assert [await room.wait_closed(), await watcher.wait_closed()] == [4000, 4000]
    assert len(heard(staying, "dig")) == 3 and heard(room, "dig") == heard(watcher, "dig") == []
    assert heard(room, "did")
    for view in (room, watcher):
        with pytest.raises(ServerError):
            await client.reconnect(view.reconnection_token)
