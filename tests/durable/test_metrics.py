import aiohttp
import pytest
from prometheus_client.parser import text_string_to_metric_families

from relica.games.bundled import bundled_server
from relica.testing import boot
from tests.support.hunting import new_hero
from tests.support.mine import mine_server, miner


async def metrics(booted):
    headers = {"Authorization": "Bearer token"}
    async with aiohttp.request("GET", f"{booted.url}/metrics", headers=headers) as response:
        families = text_string_to_metric_families(await response.text())
    return {sample.name: sample.value for family in families for sample in family.samples}


async def test_metrics_count_rooms_watchers_commits_and_skipped_ticks():
    async with boot(mine_server(), frozen=True, metrics_token="token") as booted:
        await miner(booted, "create")
        await (await miner(booted, "create"))[1].drop()
        await booted.advance(100)
        seen = await metrics(booted)
    assert (seen["relica_durable_rooms"], seen["relica_watched_rooms"]) == (2, 1)
    assert (seen["relica_played_ticks_total"], seen["relica_skipped_ticks_total"]) == (200, 3800)
    assert seen["relica_room_commits_total"] >= 4 <= seen["relica_checkpoints_total"]
    assert seen["relica_commit_seconds_count"] >= 3
    assert seen["relica_commit_backlog_rooms"] == seen["relica_database_down"] == 0


async def test_the_compiled_engine_counts_its_skipped_ticks_too():
    async with boot(bundled_server(None), frozen=True, metrics_token="token") as booted:
        await (await new_hero(booted)).join()
        await booted.advance(100)
        seen = await metrics(booted)
    assert seen["relica_played_ticks_total"] == pytest.approx(2000 / 50, abs=15)
    assert seen["relica_played_ticks_total"] + seen["relica_skipped_ticks_total"] == 2000
