"""How many beats of silence make a process dead, counted without waiting."""

import pytest

from relica.durable.membership import BEATS_PER_LEASE, Membership
from relica.store import StoreUnavailable, open_database, processes


@pytest.fixture
async def pair(postgres):
    database = await open_database(postgres.new_database())
    members = [Membership(database, host, host, "", {}) for host in ("a", "b")]
    for member in members:
        await member.join({})
    yield members
    await database.close()


async def suffer_outage(member):
    async def unavailable(*_):
        raise StoreUnavailable("refused")

    with pytest.MonkeyPatch.context() as outage, pytest.raises(StoreUnavailable):
        outage.setattr(processes, "beat", unavailable)
        await member.beat(0)


async def beats_until_one_is_gone(watcher):
    for beats in range(1, 4 * BEATS_PER_LEASE):
        await watcher.beat(0)
        if watcher.gone:
            return beats
    return None


async def test_a_process_that_came_back_from_an_outage_has_one_lease_again(pair):
    watcher, other = pair
    await suffer_outage(watcher)
    for member in (watcher, other, watcher):
        await member.beat(0)

    assert await beats_until_one_is_gone(watcher) == BEATS_PER_LEASE


async def test_a_beat_from_just_before_an_outage_does_not_count_as_coming_back(pair):
    watcher, other = pair
    await watcher.beat(0)
    await other.beat(0)
    await suffer_outage(watcher)

    assert await beats_until_one_is_gone(watcher) > 2 * BEATS_PER_LEASE - 1
