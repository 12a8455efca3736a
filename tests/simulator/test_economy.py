from collections import Counter

import pytest

from relica.store import commits, outbox
from tests.simulator.economy import Economy
from tests.simulator.weather import FAULTS
from tests.simulator.world import simulate

SEEDS = 50
EVERYTHING = {
    *FAULTS,
    *("trade", "repeated trade", "received", "returned", "parcel for a job", "job run again"),
}


def test_everything_is_conserved_and_each_message_comes_once_under_every_fault():
    seen = sum((simulate(seed, Economy).seen for seed in range(SEEDS)), Counter())
    assert EVERYTHING - set(seen) == set()


def fails_some_seed(words):
    with pytest.raises(AssertionError, match=words):
        for seed in range(SEEDS):
            simulate(seed, Economy)


def test_it_notices_a_trade_that_commits_without_its_sql(monkeypatch):
    run_game_sql = commits._run_game_sql

    def skip_some(transaction, rooms, deals):
        return run_game_sql(transaction, rooms, [it for it in deals if len(it.changes) < 2])

    monkeypatch.setattr(commits, "_run_game_sql", skip_some)
    fails_some_seed("answered wrongly|in part")


def test_it_notices_a_message_that_is_dropped(monkeypatch):
    def drop(database, message_id, *_):
        return database.execute("DELETE FROM relica_messages WHERE id = $1", message_id)

    monkeypatch.setattr(outbox, "send_back", drop)
    fails_some_seed("a message was lost")
