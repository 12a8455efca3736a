import pytest

from relica import MatchmakeError, ReconnectionExpired
from tests.support.rooms import Logged, World


class Patient(Logged):
    max_clients = 2

    async def on_drop(self, client, code):
        super().on_drop(client, code)
        await self.allow_reconnection(client, 100)


async def dropped(room_class=Patient):
    world = World(room_class)
    socket = await world.join()
    room = world.room(socket)
    socket.drop()
    await world.advance()
    return world, room, socket


async def test_a_client_returns_as_itself_with_a_new_token_long_after_a_hooks_time():
    world = World(Patient)
    old = await world.join()
    room = world.room(old)
    client = room.clients[0]
    old.drop()
    await world.advance(99)
    assert not room.clients

    seat = await world.reserve("reconnect", old.room_id, reconnectionToken=old.token)
    new = await world.come_back(old)
    client.send("welcome")
    await world.advance(1000)

    assert seat.session_id == old.session_id
    assert list(room.clients) == [client]
    assert (room.log, room.failures) == (["join", ("drop", 1006), "reconnect"], [])
    assert new.messages == [("welcome", None)]
    assert (await world.come_back(old)).close_code == 4003
    assert new.close_code is None


async def test_a_kept_seat_counts_towards_capacity_until_it_expires():
    world, room, socket = await dropped()
    await world.join()
    assert room.locked
    await world.advance(100)
    assert not room.locked
    assert (room.log[-1], room.failures) == (("leave", 1006), [])
    with pytest.raises(MatchmakeError) as refusal:
        await world.reserve("reconnect", socket.room_id, reconnectionToken=socket.token)
    assert refusal.value.code == 524


async def test_a_kept_seat_needs_its_own_token():
    world, room, socket = await dropped()
    other = await world.join()
    assert (await world.enter(socket)).close_code == 4002
    assert (await world.enter(socket, reconnection_token=other.token)).close_code == 4003
    assert "reconnect" not in room.log


async def test_a_token_takes_over_from_a_socket_that_still_looks_alive():
    world = World(Patient)
    stale = await world.join()
    fresh = await world.come_back(stale)
    stale.drop()
    await world.advance()
    assert (stale.close_code, fresh.close_code) == (4002, None)
    assert world.room(fresh).log == ["join", ("drop", 1006), "reconnect"]


async def test_the_old_token_holds_until_the_new_one_is_acknowledged():
    world, _, first = await dropped()
    lost = await world.open_socket(first.room_id, first.session_id, reconnection_token=first.token)
    await world.advance()
    lost.drop()
    assert (await world.come_back(first)).token not in (first.token, lost.token)


async def test_a_room_that_allows_no_reconnection_refuses_at_once():
    world = World(Logged)
    socket = await world.join()
    refused = await world.come_back(socket)
    assert (refused.errors[0][0], refused.close_code) == (524, 4003)


@pytest.mark.parametrize(("code", "next_hook"), [(4002, "leave"), (4010, "drop")])
async def test_a_kick_is_final_unless_its_code_invites_a_retry(code, next_hook):
    world = World(Patient)
    socket = await world.join()
    room = world.room(socket)
    room.clients[0].leave(code)
    await world.advance()
    assert (socket.close_code, room.log[1]) == (code, (next_hook, code))


async def test_a_wait_without_a_limit_ends_when_cancelled():
    class Manual(Logged):
        async def on_drop(self, client, code):
            self.waiting = self.allow_reconnection(client, None)
            await self.waiting

    world, room, _ = await dropped(Manual)
    await world.advance(10_000)
    assert room.log == ["join"]
    room.waiting.cancel()
    await world.advance()
    assert (room.log, room.failures) == (["join", ("leave", 1006), "dispose"], [])


async def test_on_drop_can_catch_the_end_of_the_wait():
    class Curious(Logged):
        async def on_drop(self, client, code):
            try:
                await self.allow_reconnection(client, 30)
            except ReconnectionExpired:
                await world.sleep(1)
                self.log.append("expired")

    world, room, _ = await dropped(Curious)
    await world.advance(31)
    assert room.log == ["join", "expired", ("leave", 1006), "dispose"]


@pytest.mark.parametrize("is_kicked", [False, True])
async def test_a_client_is_among_the_clients_once_its_reconnection_resolves(is_kicked):
    class Counting(Logged):
        auto_dispose = False

        async def on_drop(self, client, code):
            await self.allow_reconnection(client, 5)
            self.log.append(("back", client in self.clients))
            if is_kicked:
                client.leave()

        def on_leave(self, client, code):
            self.log.append(("gone", client in self.clients))

    world = World(Counting)
    socket = await world.join()
    socket.drop()
    await world.advance()
    await world.come_back(socket)
    last = ("gone", False) if is_kicked else "reconnect"
    assert world.room(socket).log == ["join", ("back", True), last]
