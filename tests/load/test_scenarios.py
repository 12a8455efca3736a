"""A short real run of each scenario. No figure is held to a speed."""

import os
import re
import signal
import sqlite3
import subprocess
from itertools import takewhile

import pytest

from tests.load.running import BRIEFLY, LOAD, SHORT_SLEEP, figures_of, load
from tests.support.server import ROOT, ServerProcess, clean_environment

TOKEN = {"RELICA_METRICS_TOKEN": "for the load bot"}


def test_walking_away_takes_a_whole_sleep_and_the_database_can_grow(db_location):
    first = figures_of("seed", "--rooms", 5, "--db", db_location, *SHORT_SLEEP)
    figures = figures_of("walk-away", "--rooms", 110, "--db", db_location, "--audit", *SHORT_SLEEP)

    assert first["rooms"] == 5
    assert figures["rooms"] == figures["rooms_playing"] == 110
    assert figures["seconds"] >= 2
    for name in ("ticks_paid", "total_cpu_us_per_room_second", "read_p99_ms", "join_p99_ms"):
        assert figures[name] > 0
    assert figures["audit"].startswith("110 rooms replayed")
    assert ("wal_bytes_per_room_second" in figures) == db_location.startswith("postgresql")


def test_crowds_watch_and_their_frames_are_verified():
    figures = figures_of("watch", "--rooms", 2, "--crowd", 3, "--set", "speed=20")

    assert figures["watchers"] == figures["watchers_verified"] == 6
    assert figures["bytes_per_watcher_second"] > 0


def test_frames_that_differ_from_a_keyframe_fail_the_run(tmp_path):
    with ServerProcess(tmp_path, "tests.load.lossy:server", "--speed", 20, env=TOKEN) as server:
        done = load("watch", "--rooms", 3, "--url", server.url, *BRIEFLY, **TOKEN)

    assert done.returncode == 1
    assert "the frames built another view than a newcomer's keyframe" in done.stderr


def test_every_action_is_applied():
    figures = figures_of("act", "--rooms", 2, "--rate", 20)

    assert (figures["actions_applied"], figures["actions_refused"]) == (10, 0)
    assert figures["total_cpu_us_per_action"] > 0


def test_trades_are_made_and_audited():
    figures = figures_of("trade", "--rooms", 3, "--rate", 20, "--audit")

    assert figures["trade_max_ms"] > 0
    assert {"total_cpu_us_per_trade", "total_cpu_us_per_barter", "audit"} <= figures.keys()


def test_churn_leaves_no_room_playing_on_a_given_server(tmp_path):
    with ServerProcess(tmp_path, env=TOKEN) as server:
        figures = figures_of("churn", "--rooms", 2, "--rate", 10, "--url", server.url, **TOKEN)

    assert figures["rounds"] == 5
    assert figures["round_max_ms"] > 0
    with sqlite3.connect(tmp_path / "relica.db") as database:
        assert database.execute("SELECT DISTINCT status FROM rooms").fetchall() == [("finished",)]


def test_every_watcher_comes_back_from_a_storm():
    figures = figures_of("reconnect", "--rooms", 2, "--crowd", 2)

    assert figures["storms"] >= 1
    assert figures["watchers_verified"] == 4


def test_newcomers_join_and_the_table_names_the_figures():
    done = load("join", "--rooms", 2, "--joins", 6, *BRIEFLY)

    assert done.returncode == 0, done.stderr
    table = dict(line.split(maxsplit=1) for line in done.stdout.splitlines())
    assert table["joins"] == "6"
    assert float(table["joins_per_second"]) > 0


def test_a_killed_server_plays_every_room_again():
    figures = figures_of("restart", "--rooms", 3, "--game", "mine", *SHORT_SLEEP)

    assert figures["rooms_playing"] == 3
    for served in ("awake_client_seconds", "sleeping_client_seconds"):
        assert 0 < figures["listening_seconds"] < figures[served] <= figures["all_playing_seconds"]
    assert figures["audit"].startswith("3 rooms replayed")


def test_ctrl_c_ends_the_server_and_removes_its_files(tmp_path):
    command = [*LOAD, "watch", "--rooms", "1", "--seconds", "60"]
    environment = clean_environment(TMPDIR=str(tmp_path))
    with subprocess.Popen(
        command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True
    ) as run:
        said = "".join(takewhile(lambda line: "warming up" not in line, run.stderr))
        run.send_signal(signal.SIGINT)

        assert run.stderr.read() == ""
    assert run.returncode == 130
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.killpg(int(re.search(r"process (\d+) is serving", said)[1]), 0)
