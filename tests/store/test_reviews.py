"""When a release must look again at the rooms that another has paused or put to sleep."""

from relica.store import processes
from relica.store.releases import mark_reviewed, record_release, reviews_owed


async def end_a_process_of(database, number):
    process = processes.Process("worker", "host", 1, "", {"mine": 1}, {"mine": number})
    await processes.register(database, process)
    await processes.declare_gone(database, process.id)
    await processes.forget(database, process.id)


async def test_a_release_owes_a_review_until_one_has_begun_after_the_last_other_ended(database):
    for rules in ("first", "second"):
        await record_release(database, "mine", (rules, "catalog", 3), b"", 0)
    owed = await reviews_owed(database, "mine", 1)
    assert owed

    await end_a_process_of(database, 2)
    await mark_reviewed(database, "mine", 1, owed)
    owed = await reviews_owed(database, "mine", 1)
    assert owed

    await mark_reviewed(database, "mine", 1, owed)
    await end_a_process_of(database, 1)
    assert not await reviews_owed(database, "mine", 1)
