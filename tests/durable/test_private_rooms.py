"""Rooms that matchmaking never fills."""

import pytest

from relica.testing import ServerError, boot
from tests.support.inside import durable_rooms
from tests.support.mine import ClubRoom, Mine, mine_server, miner
from tests.support.waiting import eventually


async def test_a_private_room_stays_so_awake_asleep_and_after_a_restart(db_location, monkeypatch):
    told, create = [], Mine.create.__func__

    def noting(cls, room_id, dice, options, *rest):
        told.append(options)
        return create(cls, room_id, dice, options, *rest)

    async def assert_closed(booted):
        # The second passes the stored mark on through `room_options`.
        for options in ({}, {"pass_on": {"relica.private": True}}, {"private": True}):
            with pytest.raises(ServerError) as refused:
                await miner(booted, "join", **options)
            assert refused.value.code == 521
        assert await booted.server.game("mine").is_private(room.room_id)

    monkeypatch.setattr(Mine, "create", classmethod(noting))
    async with boot(mine_server(ClubRoom), frozen=True, db=db_location) as booted:
        _, room = await miner(booted, private=True)
        assert told == [{}]
        await assert_closed(booted)
        await room.request("nap", {})
        await room.drop()
        rooms = durable_rooms(booted.server)
        await eventually(lambda: not rooms.scheduler.watched)
        await booted.advance(20)
        await eventually(lambda: not len(rooms.loaded))
        await assert_closed(booted)
        assert not len(rooms.loaded)

    async with boot(mine_server(ClubRoom), frozen=True, db=db_location) as booted:
        await assert_closed(booted)
        await miner(booted, "join_by_id", room.room_id)
        await assert_closed(booted)
        public = [(await miner(booted, shaft=shaft))[1].room_id for shaft in (1, 1)]
        _, second = await miner(booted, private=True, shaft=1)
        assert len({room.room_id, second.room_id, *public}) == 3
        is_private = booted.server.game("mine").is_private
        assert await is_private(second.room_id)
        assert not (await is_private(public[0]) or await is_private("no\0such"))
