"""What makes the load bot refuse a run, or distrust its own figures."""

import pytest
import typer
from typer.testing import CliRunner

from load.__main__ import main
from load.auditing import audit_sample
from load.games import GAMES
from load.measuring import doubts
from load.meter import Metrics
from load.picture import Mismatch, Picture
from load.plan import LoadFailed, Plan
from load.preparing import prepare
from load.progress import Progress
from load.walking_away import window_seconds
from relica.store import open_database

KEYFRAME = [5, True, [["a", 0b11, 1, 2]], []]
SOUND = {
    "seconds": 600,
    "ticks_owed": 1_200_000,
    "ticks_paid": 1_190_000,
    "overdue_start_seconds": 1.5,
    "overdue_end_seconds": 1.9,
    "rooms_sampled": 100,
    "rooms_playing": 100,
    "rooms_faulted": 0,
    "rooms_paid": 99,
    "bot_cpu_percent": 10,
}


def picture_of(*frames):
    picture = Picture()
    for frame in frames:
        picture.apply(frame)
    return picture


def test_a_view_is_compared_as_it_was_at_the_newcomers_tick():
    watcher = picture_of(KEYFRAME)
    watcher.remember()
    watcher.apply([6, False, [["a", 0b10, 3]], []])
    watcher.apply([9, False, [["a", 0b10, 4]], []])
    watcher.confirm(picture_of([7, True, [["a", 0b11, 1, 3]], []]))

    watcher.remember()
    with pytest.raises(Mismatch, match="another view"):
        watcher.confirm(picture_of([9, True, [["a", 0b11, 1, 3]], []]))


@pytest.mark.parametrize(
    ("frames", "fault"),
    [
        ([[5, False, [], []]], "before any keyframe"),
        ([KEYFRAME, [4, False, [], []]], "back in time"),
        ([KEYFRAME, [6, True, [["a", 0b1, 1]], []]], "another length"),
    ],
)
def test_frames_that_cannot_be_right(frames, fault):
    with pytest.raises(Mismatch, match=fault):
        picture_of(*frames)


@pytest.mark.parametrize("seq", [1, 3])
def test_an_event_that_is_repeated_or_missed(seq):
    picture = Picture()
    picture.hear([["hit", 1, 0], ["hit", 1, 1]])
    with pytest.raises(Mismatch):
        picture.hear([["hit", 2, seq]])


@pytest.mark.parametrize(
    ("change", "doubt"),
    [
        ({"rooms_playing": 99}, "only 99 of 100 rooms were playing"),
        ({"rooms_faulted": 1}, "paused by a fault"),
        ({"ticks_paid": 1_100_000}, "only 1100000 of the 1200000 ticks owed were paid"),
        ({"overdue_end_seconds": 12}, "overdue by 1.5 s at the start, 12.0 at the end"),
        ({"overdue_start_seconds": 12}, "overdue by 12.0 s at the start"),
        ({"rooms_paid": 50}, "only 50 of 100 rooms paid"),
        ({"bot_cpu_percent": 99}, "the bots fell behind"),
    ],
)
def test_a_run_that_would_flatter_the_server_is_doubted(change, doubt):
    assert doubts(Plan(rooms=100), SOUND) == []
    (found,) = doubts(Plan(rooms=100), SOUND | change)
    assert doubt in found


def test_a_window_between_two_commits_need_pay_nothing():
    assert doubts(Plan(rooms=100), SOUND | {"seconds": 1, "ticks_paid": 0, "rooms_paid": 0}) == []


@pytest.mark.parametrize(("sleep", "asked", "window"), [(600, 30, 600), (20, 50, 60), (0, 7, 7)])
def test_a_window_is_whole_sleep_cycles(sleep, asked, window):
    assert window_seconds(Plan(seconds=asked, settings={"sleep_seconds": str(sleep)})) == window


async def test_seeded_hunts_differ_are_due_evenly_and_can_fail_an_audit(tmp_path):
    location = str(tmp_path / "load.db")
    await prepare(location, Plan(rooms=60, fill="seed"), Progress())
    database = await open_database(location)
    dues = [ms for (ms,) in await database.fetch("SELECT due_ms FROM rooms ORDER BY due_ms")]
    states = {state for (state,) in await database.fetch("SELECT state FROM relica_saves")}
    _, before = await audit_sample(GAMES["hunt"], database)
    await database.execute("UPDATE ledger SET amount = 1 WHERE name = 'gold'")
    _, after = await audit_sample(GAMES["hunt"], database)
    await database.close()

    assert len(states) == 60
    assert dues[29] - dues[0] == pytest.approx(870_000, rel=0.2)
    assert before == []
    assert "holds 1 gold from it, but a replay pays 0" in after[0]


def test_the_samples_of_workers_add_up():
    metrics = Metrics(
        '# TYPE rooms gauge\nrooms{worker="0"} 2\nrooms{worker="1"} 3\n# TYPE lag histogram\n'
        'lag_bucket{le="1",worker="0"} 4\nlag_bucket{le="1",worker="1"} 5\n'
    )
    assert (metrics["rooms"], metrics.buckets["lag"]) == (5, {1: 9})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("watch --rooms 0", "--rooms"),
        ("watch --seconds inf", "finite"),
        ("watch --rooms 2 --watchers 3", "do not fit"),
        ("watch --set speed", "NAME=VALUE"),
        ("watch --set sped=2", "sped"),
        ("watch --set speed=fast", "fast"),
        ("watch --set db=other.db", "cannot change db"),
        ("restart --url 127.0.0.1:1", "rules out"),
        ("watch --url 127.0.0.1:port", "an address like"),
        ("seed", "--keep"),
    ],
)
def test_a_bad_flag_is_named_before_anything_starts(line, cause):
    app = typer.Typer()
    app.command()(main)
    result = CliRunner().invoke(app, line)

    assert result.exit_code == 2
    assert cause in result.output


async def test_a_database_with_real_players_is_left_alone(tmp_path):
    location = str(tmp_path / "live.db")
    database = await open_database(location)
    await database.execute("INSERT INTO accounts (id, created_ms) VALUES ('someone', 0)")
    await database.close()

    with pytest.raises(LoadFailed, match="has players in it"):
        await prepare(location, Plan(rooms=1, fill="seed"), Progress())


@pytest.mark.parametrize(
    ("plan", "cause"),
    [
        (Plan(rooms=1), "holds 2 rooms"),
        (Plan(game="mine"), "holds hunt rooms"),
        (Plan(settings={"sleep_seconds": "5"}), "--set sleep_seconds=1800"),
    ],
)
async def test_a_kept_database_must_suit_the_run(tmp_path, plan, cause):
    location = str(tmp_path / "load.db")
    assert await prepare(location, Plan(rooms=2, fill="seed"), Progress()) == 2

    with pytest.raises(LoadFailed, match=cause):
        await prepare(location, plan, Progress())
