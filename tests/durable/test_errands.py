"""Messages between rooms, and jobs for the outside world."""

import asyncio

import pytest

from relica import Job, Message, Trade
from relica.durable.jobs import ATTEMPTS
from relica.sim import Command
from relica.store import outbox
from relica.store.retention import prune
from relica.testing import boot
from tests.support.auditing import assert_clean_audit, audit
from tests.support.inside import durable_rooms
from tests.support.town import Hall, HallRoom, settler, state_of, town


async def gifts(booted, guild="Red"):
    return (await state_of(booted, guild, "hall"))["gifts"]


def send(booted, player, *errands):
    return booted.server.game("base").trade(player, lambda _: Trade(send=errands))


async def test_messages_come_once_and_in_order_and_the_refused_go_back(booted_town):
    await booted_town.server.game("hall").home("Red")
    ada, _, base = await settler(booted_town)
    await booted_town.advance(60)
    await base.request("wood", 80)
    await base.request("cart", {"guild": "Red", "amounts": [1, 2, 7, 3, 8, 4]})
    await base.request("cart", {"guild": "Red", "amounts": [5]})
    await base.request("cart", {"guild": "Blue", "amounts": [6]})
    await booted_town.advance(0)

    assert await gifts(booted_town) == [1, 2, 3, 4, 5]
    state = await state_of(booted_town, ada)
    assert state["wood"] == 90 - 15
    assert sorted(state["returned"]) == ["failed", "no_such_room", "unlucky"]


async def test_advance_waits_for_a_delivery_that_polling_began_first(booted_town, monkeypatch):
    ada, _, base = await settler(booted_town)
    courier, read = durable_rooms(booted_town.server).errand_runners[0], outbox.read_mailboxes
    await base.request("tribute", "Nowhere")
    tester = asyncio.current_task()

    async def overtaken(database):
        boxes = await read(database)
        if boxes and asyncio.current_task() is tester:
            await asyncio.create_task(courier._start_rounds())
        return boxes

    async def slowly(*arguments, read=outbox.read_waiting):
        await asyncio.sleep(0.05)
        return await read(*arguments)

    monkeypatch.setattr(outbox, "read_mailboxes", overtaken)
    monkeypatch.setattr(outbox, "read_waiting", slowly)
    await booted_town.advance(11)

    assert (await state_of(booted_town, ada))["returned"] == ["no_such_room"]


async def test_a_sleeping_room_is_due_when_its_next_message_is(booted_town):
    await booted_town.server.game("hall").home("Red")
    _, _, base = await settler(booted_town)
    await base.request("tribute", "Red")
    await base.drop()
    await booted_town.advance(95)
    assert await gifts(booted_town) == [1] * 9
    sql = "SELECT due_ms - tick_time_ms FROM rooms WHERE id = $1"
    awake = durable_rooms(booted_town.server).loaded.get(base.room_id)
    assert awake or await booted_town.server.db.fetch(sql, base.room_id) == [(5000,)]


class Broken(Hall):
    def on_tick(self):
        raise KeyError("typo")

    def quiet_ticks(self):
        return 0


async def test_messages_wait_for_a_paused_room_through_a_deploy(db_location):
    broken = town(type("BrokenRoom", (HallRoom,), {"simulation": Broken}))
    async with boot(broken, frozen=True, db=db_location) as booted:
        await broken.game("hall").home("Red")
        _, _, base = await settler(booted)
        await booted.advance(1)
        await base.request("cart", {"guild": "Red", "amounts": [1, 2]})
        await booted.advance(60)
        assert await gifts(booted) == []
    async with boot(town(), frozen=True, db=db_location) as booted:
        await booted.advance(1)
        assert await gifts(booted) == [1, 2]


async def test_what_cannot_go_back_to_a_room_is_a_job(db_location):
    lost = []

    async def undelivered(game, job):
        lost.append(job.payload)

    server = town(jobs={"undelivered": undelivered})
    async with boot(server, frozen=True, db=db_location) as booted:
        hall = await server.game("hall").home("Red")
        ada, _, base = await settler(booted)
        raze, gift = Command("razed", ada), Command("donate", ada, 3)
        await send(booted, ada, *(Message("hall", one, room_id=hall) for one in (raze, gift)))
        await booted.advance(0)
        assert await server.game("hall").find_home("Red") is None
        await server.game("hall").home("Blue")
        await base.request("cart", {"guild": "Blue", "amounts": [7, -97]})  # No space for the 7.
        await booted.advance(0)
        await assert_clean_audit(server, db_location)
    assert lost[0] == {"name": "donate", "player": ada, "payload": 3, "reason": "room_finished"}
    assert lost[1:] == [{"name": "donate", "player": ada, "payload": 7, "reason": "unlucky"}]


@pytest.mark.parametrize(
    ("damage", "finding"),
    [
        ("DELETE FROM relica_messages", "should have been sent"),
        ("UPDATE relica_messages SET body = '[]'", "but a replay sends"),
        ("UPDATE relica_messages SET delivered_tick = NULL", "which is not marked so"),
        ("UPDATE journal SET kind = 'command' WHERE kind = 'message'", "it never took it"),
        ("DELETE FROM relica_jobs", "should have been sent"),
    ],
)
async def test_the_audit_accounts_for_messages_and_jobs(tmp_path, damage, finding):
    location = str(tmp_path / "relica.db")
    async with boot(server := town(), frozen=True, db=location) as booted:
        await server.game("hall").home("Red")
        _, _, base = await settler(booted)
        await base.request("cart", {"guild": "Red", "amounts": [1]})
        await base.request("bell", 100)
        await booted.advance(1)
        await assert_clean_audit(server, location)
        await server.db.execute(damage)
        assert finding in "\n".join((await audit(server, location))[0])


async def test_a_job_waits_backs_off_is_kept_and_can_be_run_again(db_location):
    runs, is_down = [], True

    async def ring(game, job):
        runs.append((job.id, job.attempt, job.payload))
        if is_down:
            raise ConnectionError("the bell\nis cracked")

    server = town(jobs={"ring": ring}, max_away_seconds=1)
    async with boot(server, frozen=True, db=db_location) as booted:
        ada, _, base = await settler(booted)
        await base.request("bell", 30)
        await base.drop()
        await booted.advance(29)
        assert runs == []
    async with boot(server, frozen=True, db=db_location) as booted:
        game, counts = server.game("base"), []
        for seconds in (1, 1, 1, 1, 3, 1):
            await booted.advance(seconds)
            counts.append(len(runs))
        assert counts == [1, 2, 2, 3, 3, 4]
        for _ in range(ATTEMPTS):
            await booted.advance(2**ATTEMPTS)
        (failed,) = await game.failed_jobs()
        assert runs == [(failed.id, n + 1, {"owner": ada}) for n in range(ATTEMPTS)]
        assert failed.error.startswith("ConnectionError: the bell is cracked")

        await prune(server.db, game.now_ms() + 1)
        is_down = False
        assert (await game.retry_jobs("typo"), await game.retry_jobs(failed.id)) == (0, 1)
        await send(booted, ada, Job("ring", "from a trade"))
        for _ in range(2):
            await booted.advance(3600)
        assert sorted(str(run[1:]) for run in runs[ATTEMPTS:]) == [
            *(str((1, "from a trade")), str((1, {"owner": ada})))
        ]
        assert await game.failed_jobs() == []


@pytest.mark.parametrize("command", [Command("tax", None), Command("tax", 7), Command(7, "ada")])
def test_a_message_that_no_room_could_read_is_never_recorded(command):
    with pytest.raises(TypeError, match="must be strings"):
        Message("hall", command, home="Red")


@pytest.mark.parametrize("guild", ["x" * 201, "a\0b"])
async def test_an_effects_message_to_an_impossible_name_comes_back(booted_town, guild):
    ada, _, base = await settler(booted_town)
    await base.request("tribute", guild)
    await booted_town.advance(11)
    assert (await state_of(booted_town, ada))["returned"] == ["no_such_room"]
