"""A bad catalog costs players nothing, once it is rolled back or put right."""

import pytest

from relica.testing import boot
from tests.cli.running import relica
from tests.support.auditing import assert_clean_audit
from tests.support.inside import durable_rooms
from tests.support.orchard import good, grower, held, release


@pytest.mark.parametrize("crop", [1, 2], ids=["rolled back", "put right"])
@pytest.mark.parametrize("is_met", [True, False], ids=["paused by it", "asleep through it"])
async def test_a_room_gets_past_a_bad_catalog_that_has_been_replaced(db_location, is_met, crop):
    async with boot(good, frozen=True, db=db_location) as booted:
        account, _, _ = await grower(booted)
        await booted.advance(10)
    async with boot(release(catalog={"corp": 1}), frozen=True, db=db_location) as booted:
        if is_met:
            await booted.advance(10)
        else:
            await durable_rooms(booted.server).upkeep.cancel()
            durable_rooms(booted.server).clock.skip(10)
    async with boot(release(catalog={"crop": crop}), frozen=True, db=db_location) as booted:
        await booted.advance(10)
        assert (await held(booted, account))["fruit"] == 10 + 20 * crop
    await assert_clean_audit(good, db_location)


async def test_the_tools_see_that_a_rollback_gets_past_a_bad_catalog(tmp_path):
    db, served = str(tmp_path / "game.db"), "tests.support.orchard:good"
    async with boot(good, db=db) as booted:
        _, _, room = await grower(booted)
    async with boot(release(catalog={"corp": 1}), db=db) as booted:
        await booted.advance(2)

    assert (await relica("replay", room.room_id, served, "--fault", "--db", db)).returncode == 0
    assert (await relica("check", served, "--db", db)).returncode == 0
