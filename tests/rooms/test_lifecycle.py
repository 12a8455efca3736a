import asyncio
import gc
import weakref

import pytest

from relica import Context, MatchmakeError, Room, message
from relica.protocol.codes import FrameCode
from relica.rooms.reservation import LEGACY_SUFFIX
from tests.support.rooms import Logged, World

FAILED = "the server failed; its log has the cause"


async def test_a_room_lives_from_its_first_join_to_its_last_leave():
    world = World(Logged)
    socket = await world.join()
    room = world.room(socket)
    assert [client.session_id for client in room.clients] == [socket.session_id]
    assert socket.frames(FrameCode.JOIN_ROOM)[0].endswith(b"\x04none")

    socket.leave()
    await world.advance()

    assert room.log == ["join", ("leave", 4000), "dispose"]
    assert socket.close_code == 4000
    assert (world.room_count, world.seat_count) == (0, 0)


async def test_an_idle_room_has_no_timer_and_no_task():
    world = World(Logged)
    await world.join()
    await world.advance()
    assert world.clock.pending == 0
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_disposed_room_is_freed():
    world = World(Room, filter_by=["map"], sort_by={"clients": -1})
    socket = await world.join(map="a")
    room = weakref.ref(world.room(socket))
    socket.drop()
    await world.advance(60)
    gc.collect()
    assert room() is None


async def test_messages_wait_for_the_acknowledgement():
    class Greeter(Room):
        def on_join(self, client, options):
            client.send("hello", 1)
            self.broadcast("hello", 2)

    world = World(Greeter)
    seat = await world.reserve()
    socket = await world.open_socket(seat.room_id, seat.session_id)
    await world.advance()
    assert socket.codes == [FrameCode.JOIN_ROOM]
    socket.ack()
    socket.ack()
    assert socket.messages == [("hello", 1), ("hello", 2)]


async def test_a_client_that_never_acknowledges_loses_its_seat():
    world = World(Logged)
    seat = await world.reserve()
    socket = await world.open_socket(seat.room_id, seat.session_id)
    await world.advance(15)
    assert socket.close_code == 4002
    assert seat.room.log == ["join", ("leave", 4002), "dispose"]


async def test_held_messages_are_bounded():
    world = World(Logged, limits={"max_held_messages": 3})
    steady, seat = await world.join(), await world.reserve()
    stalled = await world.open_socket(seat.room_id, seat.session_id)
    await world.advance()
    for number in range(5):
        seat.room.broadcast("n", number)
    assert stalled.close_code == 4002
    assert len(steady.messages) == 5


async def test_a_seat_expires_and_can_be_claimed_only_once():
    world = World(Room)
    first, late = await world.join(), await world.reserve()
    impostor = await world.enter(first)
    await world.advance(15)
    for refused in (impostor, await world.enter(late)):
        assert (refused.errors[0][0], refused.close_code) == (524, 4002)
        refused.say("ignored")
        refused.drop()
    assert first.close_code is None
    assert world.seat_count == 1


@pytest.mark.parametrize(
    ("outcome", "error"),
    [
        (ValueError("a private detail"), (525, FAILED)),
        (MatchmakeError(401, "sign in"), (401, "sign in")),
        (False, (525, "on_auth refused the client")),
    ],
)
async def test_on_auth_refuses_without_a_join_or_a_leave(outcome, error):
    class Guarded(Logged):
        async def on_auth(self, client, options):
            if outcome is False:
                return False
            raise outcome

    world = World(Guarded)
    seat = await world.reserve()
    socket = await world.enter(seat)
    assert (socket.errors, socket.close_code) == ([error], 4002)
    assert seat.room.log == ["dispose"]


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize("result", [None, 0, "", {}])
async def test_an_on_auth_that_finds_nobody_refuses(result, early, caplog):
    class Members(Room):
        on_auth = staticmethod(lambda *_: result) if early else lambda *_: result

    world = World(Members)
    if early:
        with pytest.raises(MatchmakeError, match="on_auth refused"):
            await world.reserve()
    else:
        socket = await world.enter(await world.reserve())
        assert socket.errors == [(525, "on_auth refused the client")]
    assert f"Members.on_auth returned {result!r}, which refuses" in caplog.text


async def test_hooks_see_the_account_and_what_on_auth_returned():
    class Personal(Room):
        def on_auth(self, client, options):
            return {"account": client.context.account, "ip": client.context.ip, **options}

    world = World(Personal)
    context = Context(token="t", account="ann")
    seat = await world.matchmake("create", "game", {"x": 1}, context)
    await world.enter(seat, context=Context(ip="127.0.0.1"))
    assert seat.room.clients[0].auth == {"account": "ann", "ip": "127.0.0.1", "x": 1}


async def test_a_socket_with_a_token_of_its_own_inherits_no_account():
    world = World(Room)
    seat = await world.matchmake("create", "game", {}, Context("t", account="ann"))
    await world.enter(seat, context=Context(token="other"))
    assert seat.room.clients[0].context.account is None


async def test_a_static_on_auth_refuses_before_any_room_is_made():
    class Early(Room):
        @staticmethod
        async def on_auth(token, options, context):
            return token == "good" and {"name": "ann"}

    world = World(Early)
    with pytest.raises(MatchmakeError) as refusal:
        await world.reserve()
    assert (refusal.value.code, world.room_count) == (525, 0)

    seat = await world.matchmake("create", "game", {}, Context(token="good"))
    await world.enter(seat)
    assert seat.room.clients[0].auth == {"name": "ann"}


async def test_on_leave_follows_an_on_join_that_raised():
    class Broken(Logged):
        def on_join(self, client, options):
            raise RuntimeError("no spawn point")

    world = World(Broken)
    seat = await world.reserve()
    socket = await world.enter(seat)
    assert (socket.errors, socket.close_code) == ([(526, FAILED)], 4002)
    assert seat.room.log == [("leave", 4002), "dispose"]
    assert seat.room.failures == [("on_join", RuntimeError)]


async def test_a_hook_that_hangs_and_ignores_cancellation_holds_nobody_up():
    class Stuck(Logged):
        async def on_join(self, client, options):
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                await world.sleep(100)

    world = World(Stuck)
    socket = await world.join()
    await world.advance(31)
    assert socket.errors == [(526, FAILED)]
    assert world.room_count == 0
    await world.advance(100)


async def test_a_slow_on_leave_keeps_the_seat_but_not_the_socket():
    class Saver(Room):
        max_clients = 1

        async def on_leave(self, client, code):
            await world.sleep(10)

    world = World(Saver)
    socket = await world.join()
    socket.leave()
    await world.advance(1)
    assert (socket.close_code, world.seat_count) == (4000, 1)
    await world.advance(9)
    assert (socket.misuse, world.room_count) == ([], 0)


async def test_a_handler_that_is_saving_outlives_its_room_but_not_for_ever():
    ended = []

    class Saver(Room):
        @message("save")
        async def save(self, client, seconds):
            await world.sleep(seconds)
            ended.append(seconds)

    world = World(Saver)
    socket = await world.join()
    socket.say("save", 5)
    socket.say("save", 500)
    socket.drop()
    await world.advance(1000)
    assert ended == [5]
    assert world.room_count == 0


async def test_without_auto_dispose_a_room_stays_until_disconnected():
    class Lasting(Logged):
        auto_dispose = False

    world = World(Lasting)
    first = await world.join()
    first.leave()
    await world.advance(3600)
    second = await world.join()
    assert second.room_id == first.room_id

    room = world.room(second)
    room.disconnect(4321)
    await world.advance()
    assert second.close_code == 4321
    assert room.log[-2:] == [("leave", 4321), "dispose"]


async def test_a_room_that_nobody_joins_is_disposed():
    world = World(Logged)
    room = await world.matchmaker.create_room("game")
    await world.advance(14)
    assert room.log == []
    await world.advance(1)
    assert room.log == ["dispose"]


async def test_shutdown_lets_rooms_say_goodbye_then_closes_with_each_generations_code():
    class Polite(Logged):
        def on_shutdown(self):
            self.broadcast("bye")

    world = World(Polite)
    modern = await world.join()
    legacy = await world.enter(await world.reserve(), process_id="p" + LEGACY_SUFFIX)
    room = world.room(modern)

    await world.shut_down()

    assert (modern.close_code, legacy.close_code) == (4001, 4000)
    assert modern.messages == [("bye", None)]
    assert room.log[2:] == [("leave", 4001), ("leave", 4001), "dispose"]
    with pytest.raises(MatchmakeError) as refusal:
        await world.reserve()
    assert refusal.value.status == 503


async def test_failures_are_logged_even_when_on_exception_fails_too(caplog):
    class Hopeless(Room):
        def on_leave(self, client, code):
            raise KeyError("first")

        async def on_exception(self, error, hook):
            super().on_exception(error, hook)
            raise KeyError("second")

    world = World(Hopeless)
    (await world.join()).leave()
    await world.advance()
    assert [record.exc_info[1].args[0] for record in caplog.records] == ["first", "second"]
    assert world.room_count == 0
