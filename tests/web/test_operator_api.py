import asyncio
import json
import shlex
import subprocess
from contextlib import asynccontextmanager

import aiohttp
import pytest

from relica.server.operator import local
from relica.server.operator.saved import BY_PREFIX, BY_STATUS
from relica.testing import boot
from tests.support.mine import miner
from tests.support.server import RELICA, clean_environment
from tests.web.operated import MARKUP, PASSWORD, server

READINGS = ("types", "rooms", "room", "live/figures", "live/rooms", "live/room")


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
    """Idle rows, which no server loads."""
    await server.db.execute(
        f"""WITH RECURSIVE numbers(n) AS (
            SELECT 100000 UNION ALL SELECT n + 1 FROM numbers WHERE n < {99_999 + count})
        INSERT INTO rooms (id, game, options, status, owner,
            epoch, state_version, commit_number, tick, seq, tick_time_ms)
        SELECT 'r' || n, 'game' || n % 3, '{{}}', 'idle', 'owner' || n % 2, 1, 1, 1, 0, 0, 0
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

        assert sorted(await operator.every_id("rooms", status="idle")) == ids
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
        await server.db.execute("ANALYZE rooms")
        for sql, *values in (
            (BY_STATUS, "idle", "owner1", "game1", "r150000"),
            (BY_STATUS, "idle", "", "", ""),
            (BY_PREFIX, "r1", "r1~"),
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
    monkeypatch.setattr(local, "MOST_LISTED", 50)
    async with operating() as operator:
        ids = [(await server.matchmaker.create_room("chat")).room_id for _ in range(51)]

        assert await operator.every_id("live/rooms") == ids[:0:-1]
        assert await operator.every_id("live/rooms", id=ids[0]) == ids[:1]
        assert (await operator.get("live/rooms", skip=10_000)).status == 400


async def test_a_state_is_shown_without_the_generators_words():
    async with operating(frozen=True) as operator:
        _, room = await miner(operator.booted)
        words = server.matchmaker.durable.keeper.roster.runs[room.room_id].sim.state["rng"]

        live = await operator.read("live/room", id=room.room_id)
        saved = await operator.read("room", id=room.room_id)

    (player,) = saved["seated"]
    assert [seat["player"] for seat in live["open"]["seats"]] == [player]
    assert live["run"]["state"]["miners"][0]["id"] == saved["state"]["miners"][0]["id"] == player
    assert live["run"]["state"]["rng"] == saved["state"]["rng"] == "(hidden)"
    assert not any(str(word) in json.dumps([live, saved]) for word in words)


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


async def test_the_command_shown_for_a_room_set_aside_raises_its_error_again(tmp_path):
    async with operating(db=str(tmp_path / "my game.db"), speed=20) as operator:
        await miner(operator.booted, target="shaky")
        while not (rooms := (await operator.read("rooms", status="set_aside"))["rooms"]):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    fault = rooms[0]["fault"]

    command = [*RELICA, *shlex.split(fault["command"])[1:]]
    options = {"cwd": tmp_path, "env": clean_environment(), "capture_output": True, "text": True}
    done = await asyncio.to_thread(subprocess.run, command, **options)

    assert MARKUP in fault["error"]
    assert done.returncode == 1
    assert "the roof fell in" in done.stderr
