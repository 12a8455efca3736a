"""Sequences that a seed seldom finds, each set up by hand on the simulator's clock."""

import asyncio
from functools import wraps

import pytest

from relica import Settings
from relica.store import StoreUnavailable
from tests.simulator import players
from tests.simulator.game import FLAW_TICKS, Release
from tests.simulator.site import Site
from tests.simulator.virtual import outage, run_virtually

GOOD = Release()
BAD = GOOD.changed(flaw="tick")


def scene(*, is_cluster=False):
    def as_test(story):
        async def run():
            async with Site(0, is_cluster).opened() as site:
                await story(site)
                site.raise_what_failed()

        test = wraps(story)(lambda: run_virtually(run()))
        del test.__wrapped__  # Or pytest would look for a fixture called `site`.
        return test

    return as_test


async def started(site, release, **options):
    process = site.launch(release, Settings(**options))
    await process.started
    return process


async def found_room(process):
    return await players.take_seat(process, "ann", "create", {"shift": 0, "fame": 0})


async def stop(process):
    await asyncio.wait([process.shut_down()])


def the_room(site, columns="status"):
    (row,) = site.disk.rows(f"SELECT {columns} FROM rooms")
    return row


@scene()
async def test_failing_sql_pauses_a_room_though_the_ticks_before_it_paid_nothing(site):
    process = await started(site, GOOD.changed(flaw="sql"))
    await found_room(process)
    await asyncio.sleep(3.2)
    await process.game.player_of("ann")  # All that comes before the flaw is paid by this.
    await asyncio.sleep(6)
    assert the_room(site, "status, tick") == ("paused", FLAW_TICKS - 1)


@scene(is_cluster=True)
async def test_stopping_a_bad_release_that_ran_beside_a_good_one_is_all_that_it_takes(site):
    await started(site, GOOD)
    await asyncio.sleep(2)
    canary = await started(site, BAD)
    await found_room(canary)
    await asyncio.sleep(8)
    assert the_room(site) == ("paused",)
    await stop(canary)
    await asyncio.sleep(4)
    assert the_room(site, "status, tick > 200") == ("sleeping", True)


@scene(is_cluster=True)
async def test_a_room_that_the_old_release_pauses_during_a_deploy_is_tried_again(site):
    old = await started(site, BAD)
    new = await started(site, GOOD)
    await asyncio.sleep(2)
    await found_room(old)
    await asyncio.sleep(15)
    await new.game.player_of("ann")
    await asyncio.sleep(15)
    assert the_room(site) == ("paused",)
    await stop(old)
    await asyncio.sleep(4)
    assert the_room(site) == ("sleeping",)


@scene()
async def test_a_read_is_refused_if_its_room_wakes_and_then_cannot_pay(site):
    process = await started(site, GOOD)
    await found_room(process)
    await asyncio.sleep(30)
    assert the_room(site) == ("sleeping",)

    async def refuse_writes_after_the_claim(process, moment):
        if moment == "committing" and len(process.rooms.loaded):
            raise outage()

    site.hazard = refuse_writes_after_the_claim
    with pytest.raises(StoreUnavailable):
        await process.game.player_of("ann")


@scene(is_cluster=True)
async def test_the_catalog_of_a_release_that_was_stopped_does_not_come_back_at_a_restart(site):
    old = await started(site, GOOD)
    canary = await started(site, GOOD._replace(richness=1_000_000))
    await asyncio.sleep(2)
    await stop(canary)
    await asyncio.sleep(4)
    await found_room(old)
    await asyncio.sleep(30)
    await stop(old)
    player = await (await started(site, GOOD)).game.player_of("ann")
    assert 0 < player.balances["ore"] < 1000


@scene(is_cluster=True)
async def test_a_failing_migrator_does_not_escape_from_a_read_of_another_release_s_room(site):
    room_id = await found_room(await started(site, GOOD))
    new = await started(site, GOOD.changed(version=2, flaw="migrator"))
    with pytest.raises(StoreUnavailable, match="another release"):
        await new.game.simulation(room_id)


@scene()
async def test_a_room_plays_on_that_was_claimed_unawares_while_still_on_its_way_to_sleep(site):
    process, mishaps = await started(site, GOOD, sleep_seconds=4), []
    await found_room(process)

    async def delay_the_sleep_and_lose_the_claim(process, moment):
        step = len(mishaps), moment, the_room(site)
        if step == (0, "replying", ("sleeping",)):
            mishaps.append("slow")
            await asyncio.sleep(12)
        elif step == (1, "replying", ("playing",)):
            mishaps.append("lost")
            raise outage()

    site.hazard = delay_the_sleep_and_lose_the_claim
    await asyncio.sleep(40)
    assert mishaps == ["slow", "lost"]
    assert the_room(site, "tick > 30 * 20") == (True,)
