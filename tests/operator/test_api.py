import asyncio
import json
import shlex
from contextlib import asynccontextmanager

import aiohttp
import pytest

from relica.operator import live_rooms
from relica.operator.answers import without_dice
from relica.operator.figures import combined
from relica.operator.saved_rooms import BY_DUE, BY_PREFIX, BY_STATUS
from relica.testing import boot
from tests.operator.game import MARKUP, PASSWORD, server
from tests.support.command import relica
from tests.support.inside import durable_rooms
from tests.support.mine import miner
from tests.support.waiting import eventually

READINGS = ("types", "rooms", "room", "faults", "live/figures", "live/rooms", "live/room")
READINGS += ("faults/rooms", "faults/accounts", "faults/ending")


class Operator:
    def __init__(self, booted, http):
        self.booted, self.http = booted, http

    def log_in(self, password=PASSWORD, **options):
        return self.http.post("/operator/api/login", json={"password": password}, **options)

    def get(self, path, token=None, headers=(), **query):
        headers = {"Authorization": f"Bearer {token or self.token}", **dict(headers)}
        return self.http.get(f"/operator/api/{path}", params=query, headers=headers)

    async def read(self, path, **query):
        response = await self.get(path, **query)
        assert response.status == 200, await response.text()
        return await response.json()

    async def every_id(self, path, **query):
        page = await self.read(path, **query)
        ids = [room["id"] for room in page["rooms"]]
        assert len(ids) <= 50
        return ids + (await self.every_id(path, **query | page["next"]) if page["next"] else [])


@asynccontextmanager
async def operating(password=PASSWORD, **settings):
    async with (
        boot(server, operator_password=password, **settings) as booted,
        aiohttp.ClientSession(booted.url) as http,
    ):
        operator = Operator(booted, http)
        operator.token = (await (await operator.log_in(password)).json()).get("token")
        yield operator


async def save_rooms(count):
    """Rows that sleep for ever, which no server loads."""
    await server.db.execute(
        f"""WITH RECURSIVE numbers(n) AS (
            SELECT 100000 UNION ALL SELECT n + 1 FROM numbers WHERE n < {99_999 + count})
        INSERT INTO rooms (id, game, options, status, owner,
            epoch, state_version, commit_number, tick, seq, tick_time_ms)
        SELECT 'r' || n, 'game' || n % 3, '{{}}', 'sleeping', 'owner' || n % 2, 1, 1, 1, 0, 0, 0
        FROM numbers"""
    )
    return [f"r{100_000 + n}" for n in range(count)]


async def test_without_a_password_there_is_no_page_and_no_way_in():
    async with operating(password="") as operator:
        assert (await operator.http.get("/operator")).status == 404
        assert (await operator.log_in("")).status == 404
        assert {(await operator.get(path)).status for path in READINGS} == {404}


async def test_only_the_password_opens_the_readings():
    async with operating() as operator:
        player = operator.booted.client()
        await player.sign_in_anonymously()

        assert (await operator.log_in(PASSWORD[:-1])).status == 401
        for token, status in ((operator.token, 200), (player.token, 401), ("é", 401)):
            assert {(await operator.get(path, token)).status for path in READINGS} == {status}


async def test_a_session_survives_a_restart_but_not_a_new_password(tmp_path):
    db = str(tmp_path / "relica.db")
    async with operating(db=db) as first:
        token = first.token
    for password, status in ((PASSWORD, 200), ("another", 401)):
        async with operating(password, db=db) as later:
            assert (await later.get("types", token)).status == status


async def test_after_ten_attempts_even_the_password_must_wait():
    async with operating() as operator:
        statuses = [(await operator.log_in("guess")).status for _ in range(9)]

        assert statuses == [401] * 9
        assert (await operator.log_in()).status == 429


async def test_another_site_can_neither_read_nor_try_passwords():
    origin = {"Origin": "https://elsewhere.example"}
    async with operating() as operator:
        login, body = "/operator/api/login", json.dumps({"password": PASSWORD})
        as_a_form = await operator.http.post(login, data=body, headers=origin)
        replies = [
            await operator.http.options(login, headers=origin),
            await operator.log_in(headers=origin),
            await operator.get("types", headers=origin),
        ]
        for_games = await operator.http.get("/healthz", headers=origin)

    assert as_a_form.status == 400
    assert "Access-Control-Allow-Origin" in for_games.headers
    for reply in replies:
        assert not {"Access-Control-Allow-Origin", "Set-Cookie"} & set(reply.headers)


async def test_pages_of_durable_rooms_hold_each_room_once(db_location):
    async with operating(db=db_location) as operator:
        ids = await save_rooms(230)

        assert sorted(await operator.every_id("rooms", status="sleeping")) == ids
        assert await operator.every_id("rooms", prefix="r1001") == ids[100:200]
        assert await operator.every_id("rooms", prefix=ids[7]) == [ids[7]]
        assert await operator.every_id("rooms", prefix="%") == []
        assert await operator.every_id("rooms", status="playing") == []
        for bad in ({"prefix": "a\0"}, {"status": "lost"}, {"after": "x" * 999}):
            assert (await operator.get("rooms", **bad)).status == 400


async def test_among_100_000_rooms_a_page_neither_scans_nor_sorts(db_location):
    async with operating(db=db_location):
        await save_rooms(100_000)
        explain = "EXPLAIN QUERY PLAN" if server.db.dialect == "sqlite" else "EXPLAIN"
        await server.db.execute("UPDATE rooms SET due_ms = CAST(substr(id, 3) AS BIGINT)")
        await server.db.execute("ANALYZE rooms")
        for sql, *values in (
            (BY_STATUS, "sleeping", "owner1", "game1", "r150000"),
            (BY_STATUS, "sleeping", "", "", ""),
            (BY_PREFIX, "r1", "r1~"),
            (BY_DUE, 0, "game1", 50_000),
        ):
            plan = "\n".join(row[-1] for row in await server.db.fetch(f"{explain} {sql}", *values))

            assert "SEARCH rooms" in plan or "Index Scan using rooms_" in plan, plan
            assert "TEMP B-TREE" not in plan and "Sort" not in plan, plan


async def test_pages_of_open_rooms_hold_each_room_once_newest_first():
    async with operating() as operator:
        ids = [(await server.matchmaker.create_room("chat")).room_id for _ in range(100)]

        assert await operator.every_id("live/rooms") == ids[::-1]
        assert await operator.every_id("live/rooms", id=ids[3]) == [ids[3]]


async def test_open_rooms_past_the_listed_ones_are_found_only_by_id(monkeypatch):
    monkeypatch.setattr(live_rooms, "MOST_LISTED", 50)
    async with operating() as operator:
        ids = [(await server.matchmaker.create_room("chat")).room_id for _ in range(51)]

        assert await operator.every_id("live/rooms") == ids[:0:-1]
        assert await operator.every_id("live/rooms", id=ids[0]) == ids[:1]
        assert (await operator.get("live/rooms", skip=10_000)).status == 400


async def test_a_state_is_shown_without_the_generators_words():
    async with operating(frozen=True) as operator:
        _, room = await miner(operator.booted)
        words = durable_rooms(server).loaded.get(room.room_id).progress.simulation.state["rng"]

        live = await operator.read("live/room", id=room.room_id)
        saved = await operator.read("room", id=room.room_id)

    (player,) = (one["id"] for one in saved["seated"])
    assert [seat["player"] for seat in live["open"]["seats"]] == [player]
    assert live["run"]["state"]["miners"][0]["id"] == saved["state"]["miners"][0]["id"] == player
    assert live["run"]["state"]["rng"] == saved["state"]["rng"] == "(hidden)"
    assert not any(str(word) in json.dumps([live, saved]) for word in words)


def test_a_big_number_in_a_state_keeps_its_digits():
    shown = without_dice(json.dumps({"gold": [2**53 - 1, -(10**30) - 1]}).encode())
    assert shown == {"gold": [2**53 - 1, "-1000000000000000000000000000001"]}


@pytest.mark.timeout(120)
async def test_the_figures_count_ticks_and_commits():
    async with operating() as operator:
        await miner(operator.booted)
        samples = []
        while not all(any(sum(each[name]) for each in samples) for name in ("lag", "commit")):
            await asyncio.sleep(0.1)
            after_ms = samples[-1]["atMs"] if samples else 0
            figures = await operator.read("live/figures", afterMs=after_ms)
            samples += figures["samples"]

    assert (figures["sockets"], figures["durable"]["watched"]) == (1, 1)
    assert len({sample["atMs"] for sample in samples}) == len(samples)
    assert sum(sample["roomCommits"] for sample in samples) >= 1


async def fall_asleep(operator, room):
    await room.leave()
    loaded = durable_rooms(server).loaded

    async def asleep():
        await operator.booted.advance(11)
        return not loaded.get(room.room_id)

    await eventually(asleep)


async def test_looking_at_a_sleeping_room_wakes_it_and_a_list_does_not(db_location):
    async with operating(db=db_location, frozen=True) as operator:
        rooms = durable_rooms(server)
        _, room = await miner(operator.booted)
        await room.request("nap", {"ticks": 2000})
        await fall_asleep(operator, room)
        rooms.clock.skip(20)

        (listed,) = (await operator.read("rooms", status="sleeping"))["rooms"]
        assert await operator.every_id("rooms", prefix=room.room_id) == [room.room_id]
        assert listed["dueMs"] > listed["nowMs"] and len(rooms.loaded) == 0

        run = (await operator.read("live/room", id=room.room_id))["run"]
        assert run["tick"] == run["state"]["tick"] >= listed["tick"] + 400
        assert run["tick"] == (await server.game("mine").simulation(room.room_id)).tick
        assert (await operator.read("room", id=room.room_id))["status"] == "playing"


async def test_sleeping_overdue_and_paused_rooms_are_told_apart(db_location, quick_census):
    async with operating(db=db_location, frozen=True) as operator:
        _, shaky = await miner(operator.booted, target="shaky")
        await operator.booted.advance(2)
        late, *sleepers = await save_rooms(3)
        # Of a game that was served once, so that nothing wakes it.
        await server.db.execute("INSERT INTO relica_releases VALUES ('old', 1, '', '', 1, 0, 0)")
        await server.db.execute("UPDATE rooms SET game = 'old', due_ms = 1 WHERE id = $1", late)

        async def counted():
            census = (await operator.read("live/figures"))["census"]
            return census and [census[it] for it in ("sleeping", "overdue", "paused")] == [2, 1, 1]

        await eventually(counted)
        page = await operator.read("rooms", status="sleeping")
        statuses = {room["id"]: room["status"] for room in page["rooms"]}
        assert statuses == {late: "overdue", **dict.fromkeys(sleepers, "sleeping")}
        assert await operator.every_id("rooms", status="overdue") == [late]
        assert await operator.every_id("rooms", status="paused") == [shaky.room_id]


def test_the_census_is_not_summed_over_processes():
    report = {"processes": 1, "openRooms": 1, "sockets": 1, "latestMs": None, "samples": []}
    report |= {"databaseDown": 0, "errors": ["ab12"], "durable": {"rooms": 3}}
    old, new = {"sleeping": 7, "ageSeconds": 9}, {"sleeping": 8, "ageSeconds": 1}
    all_three = combined([report | {"census": census} for census in (old, None, new)])

    assert (all_three["durable"], all_three["census"], all_three["errors"]) == (
        {"rooms": 9},
        new,
        1,
    )


async def test_the_commands_shown_for_a_paused_room_work(tmp_path):
    async def run(command):
        return await relica(*shlex.split(command)[1:], cwd=tmp_path)

    async with operating(db=str(tmp_path / "my game.db"), frozen=True) as operator:
        _, room = await miner(operator.booted, target="shaky")
        await operator.booted.advance(2)
        saved = await operator.read("room", id=room.room_id)
        (shared,) = (await operator.read("faults"))["faults"]
        fault = saved["fault"]
        assert MARKUP in fault["error"] and MARKUP in fault["cause"]
        assert (shared["id"], shared["rooms"], shared["players"]) == (fault["id"], 1, 1)

        replayed = await run(fault["replay"])
        assert replayed.returncode == 1
        assert "the roof fell in" in replayed.stderr
        assert (await run(shared["end"])).returncode == 0

        ended = await operator.read("room", id=room.room_id)
        assert (ended["status"], ended["fault"]["id"]) == ("finished", fault["id"])
        assert (await operator.read("faults"))["faults"] == []
