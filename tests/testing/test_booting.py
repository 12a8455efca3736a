import asyncio
import math

import pytest

from relica import DurableRoom, Room, message
from relica.errors import SetupError
from relica.schema import Schema
from relica.server import Server
from relica.sim import Refused, Simulation
from relica.testing import GameClient, ServerError, boot
from tests.server.wire import refusal


class Kitchen(Schema):
    eggs: list[str]


class Cook(Room):
    def on_create(self, options):
        self.state = Kitchen()

    def on_drop(self, client, code):
        self.allow_reconnection(client, 60)

    @message("boil")
    def boil(self, client, minutes: int):
        if minutes > 10:
            raise Refused("too_long")
        self.clock.set_timeout(self.serve, minutes * 60_000, "soft" if minutes < 6 else "hard")

    @message("salt", binary=True)
    def salt(self, client, grains):
        client.send_bytes("salted", grains * 2)

    def serve(self, egg):
        self.state.eggs.append(egg)
        self.broadcast("ready", egg)


class Well(Simulation):
    pass


class WellRoom(DurableRoom):
    simulation = Well


@pytest.fixture
def server():
    server = Server()
    server.define("cook", Cook)
    return server


async def test_a_frozen_clock_moves_exactly_as_far_as_it_is_told(server):
    async with boot(server, frozen=True) as booted:
        room = await booted.client().create("cook")
        await room.send("boil", 4)
        await booted.advance(239.999)
        assert room.messages == []
        await booted.advance(0.001)
        assert room.messages == [("ready", "soft")]


async def test_a_running_clock_sends_patches_by_itself_and_can_still_jump(server):
    async with boot(server) as booted:
        room = await booted.client().create("cook")
        assert room.state == {"eggs": []}
        await room.request("boil", 0)
        await room.wait_for_state(lambda state: state["eggs"] == ["soft"])
        await room.request("boil", 9)
        await booted.advance(600)
        assert room.state == {"eggs": ["soft", "hard"]}


async def test_a_client_drops_comes_back_and_leaves(server):
    async with boot(server) as booted, GameClient(booted.url) as client:
        room = await client.join_or_create("cook")
        await room.drop()
        back = await client.reconnect(room.reconnection_token)
        assert back.session_id == room.session_id
        await back.send_bytes("salt", b"\x01")
        assert await back.wait_for("salted") == b"\x01\x01"
        assert await back.leave() == 4000


async def test_a_seat_is_lost_once_the_clock_passes_its_wait(server):
    async with boot(server, frozen=True) as booted:
        client = booted.client()
        room = await client.create("cook")
        await booted.client().join("cook")
        await room.drop()
        await booted.advance(60)
        assert await refusal(client.reconnect(room.reconnection_token)) == (524, "matchmaking")


async def test_a_wait_that_fails_says_what_came_instead(server):
    async with boot(server) as booted:
        room = await booted.client().create("cook")
        assert await refusal(room.request("boil", 11)) == (None, "too_long")
        await room.send_bytes("salt", b"")
        await room.ping()
        with pytest.raises(TimeoutError, match="message 'ready'; unread: 'salted'"):
            await room.wait_for("ready", 0.01)
        await room.send("fry")
        with pytest.raises(ServerError, match="no handler for 'fry'"):
            await room.wait_for("ready")


async def test_one_server_boots_afresh_each_time_and_leaves_no_task_behind(server, monkeypatch):
    monkeypatch.setenv("RELICA_DB", "/no/such/folder/live.db")
    tasks = asyncio.all_tasks()
    for _ in range(2):
        async with boot(server, max_rooms=1) as booted:
            await booted.client().create("cook")
    await asyncio.sleep(0)
    assert asyncio.all_tasks() == tasks


async def test_a_misspelt_setting_is_named(server):
    with pytest.raises(SetupError, match="max_roms"):
        async with boot(server, max_roms=1):
            pass


async def test_a_second_boot_goes_on_from_the_time_that_the_first_reached(server, tmp_path):
    server.define("well", WellRoom)
    async with boot(server, frozen=True, db=tmp_path / "game.db") as booted:
        player = booted.client()
        await player.sign_in_anonymously()
        room = await player.join_or_create("well")
        await booted.advance(600)
    async with boot(server, frozen=True, db=tmp_path / "game.db") as booted:
        await booted.advance(60)
        assert (await server.game("well").simulation(room.room_id)).tick == 660 * 20


@pytest.mark.parametrize("seconds", [-1, math.nan, math.inf])
async def test_time_only_moves_forward_and_never_for_ever(server, seconds):
    async with boot(server) as booted:
        with pytest.raises(ValueError, match="finite number of seconds"):
            await booted.advance(seconds)


async def test_a_wait_for_state_that_fails_shows_the_state(server):
    async with boot(server) as booted:
        room = await booted.client().create("cook")
        with pytest.raises(TimeoutError, match=r"state: \{'eggs': \[\]\}"):
            await room.wait_for_state(lambda state: state["eggs"], 0.01)


async def test_a_room_class_is_not_a_server():
    with pytest.raises(TypeError, match="boot takes the Server"):
        async with boot(Cook):
            pass
