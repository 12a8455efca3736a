import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from relica.games.bundled import bundled_server
from relica.testing import boot
from tests.support import orchard
from tests.support.hunting import new_hero
from tests.support.inside import durable_rooms, room_count
from tests.support.mine import mine_server, miner
from tests.support.waiting import eventually


async def metrics(booted):
    headers = {"Authorization": "Bearer token"}
    async with aiohttp.request("GET", f"{booted.url}/metrics", headers=headers) as response:
        families = text_string_to_metric_families(await response.text())
    return {sample.name: sample.value for family in families for sample in family.samples}


async def test_metrics_count_rooms_watchers_commits_and_skipped_ticks():
    async with boot(mine_server(), frozen=True, metrics_token="token") as booted:
        await miner(booted, "create")
        await miner(booted, "create")
        await booted.advance(100)
        seen = await metrics(booted)
    assert (seen["relica_durable_rooms"], seen["relica_watched_rooms"]) == (2, 2)
    assert (seen["relica_played_ticks_total"], seen["relica_skipped_ticks_total"]) == (200, 3800)
    assert seen["relica_room_commits_total"] >= 4
    assert seen["relica_commit_seconds_count"] >= 3
    assert seen["relica_commit_backlog_rooms"] == seen["relica_database_down"] == 0


async def test_the_compiled_engine_counts_its_skipped_ticks_too():
    async with boot(bundled_server(None), frozen=True, metrics_token="token") as booted:
        await (await new_hero(booted)).join()
        await booted.advance(100)
        seen = await metrics(booted)
    assert seen["relica_played_ticks_total"] == pytest.approx(2000 / 50, abs=15)
    assert seen["relica_played_ticks_total"] + seen["relica_skipped_ticks_total"] == 2000


async def test_metrics_tell_sleeping_overdue_and_paused_rooms_apart():
    server = orchard.release(orchard.Endless)
    settings = {"metrics_token": "token", "max_tick_seconds": 0.1, "sleep_seconds": 100}
    async with boot(server, frozen=True, **settings) as booted:
        for trees in (0, 0, 0, 1, 1, 13):
            await (await orchard.grower(booted, trees))[2].drop()
        await eventually(lambda: not room_count(server))
        await booted.advance(20)
        await server.db.execute("UPDATE rooms SET game = 'retired' WHERE due_ms IS NOT NULL")
        durable_rooms(server).clock.skip(500)

        async def counted():
            seen = await metrics(booted)
            kinds = ("durable", "sleeping", "overdue", "paused")
            return [seen[f"relica_{kind}_rooms"] for kind in kinds] == [0, 3, 2, 1] and seen

        seen = await eventually(counted)
    assert 399 <= seen["relica_overdue_seconds"] <= 501 and seen["relica_room_faults_total"] == 1
