"""Private rows and events in a hosted room."""

import pytest

from relica.testing import boot
from tests.support.cards import secrets_told, server
from tests.support.hosted import Visitor


@pytest.fixture
async def booted():
    async with boot(server, frozen=True) as running:
        yield running


@pytest.fixture
async def host(booted):
    return await (await Visitor.arrive(booted)).host("table", {"slots": "abc"})


async def test_a_hand_reaches_only_whoever_has_its_slot_at_the_start(booted, host, visit):
    bo, watcher = await visit(), await visit()
    for visitor, slot in (watcher, "b"), (watcher, "c"), (bo, "b"):
        await visitor.ask("claim", slot)
        await visitor.enter(host.room.room_id)
        await booted.advance(0.2)
        assert secrets_told(visitor.room) == set()
    await watcher.ask("release")
    await bo.ask("ready")
    await host.ask("start")
    await bo.ask("draw")
    await booted.advance(1)
    await host.ask("play")
    await booted.advance(0.2)

    assert [secrets_told(each.room) for each in (host, bo, watcher)] == [{"a"}, {"b"}, set()]
    assert host.room.view == watcher.room.view and "open of a" in repr(watcher.room.view)
    assert len(bo.room.view) == len(watcher.room.view) + 2
    assert [event[0] for event in bo.room.events] == ["card", "drew", "tip"]
    assert [event[0] for event in watcher.room.events] == ["drew"]


async def test_a_player_who_comes_back_has_their_hand_in_the_keyframe(booted, host, player):
    before = player.room.view
    await player.room.drop()
    await booted.advance(0.5)
    await player.enter(host.room.room_id)
    assert len(player.heard("frame")) == 1
    assert player.room.view == before and secrets_told(player.room) == {"b"}


async def test_a_big_number_from_a_client_comes_back_whole(booted, host, player):
    await player.ask("bet", -(7**300))
    await booted.advance(0.1)
    assert host.room.view["pot"] == (-(7**300),) == (host.room.events[-1][3],)


async def test_a_private_ending_is_a_fault_and_is_not_announced(booted, host, player, caplog):
    await player.ask("sneak_out")
    await booted.advance(0.1)
    assert await host.room.wait_closed() == 4002
    assert "secret ending" not in repr(host.room.messages)
    assert "emit('over') cannot take to=" in caplog.text
