import json

import pytest

from relica.errors import SetupError
from relica.lockstep.verify import Altered, read_recording, verify
from relica.sim import Command
from relica.sim.lockstep import Match
from relica.testing import boot
from tests.lockstep.game import Tug, TugRoom, pair, server
from tests.support.command import run_relica


@pytest.fixture
def recording():
    match = Match(Tug, "room", 7, {"goal": 12})
    script = {
        5: Command("pull", "0", 4),
        25: Command("note", "1", {"z": "é", "a": 1}),
        30: Command("pull", "1", 1),
        45: Command("wave", "1"),
        70: Command("pull", "0", 9),
        75: Command("pull", "0", 9),
    }
    while not match.decided:
        if command := script.get(match.simulation.tick):
            match.apply(command)
        match.step()
    return json.loads(match.recording("tug", "played", []))


def check(data):
    return verify(read_recording(data), Tug, None)


def replay(directory, *arguments):
    run = run_relica("replay", *arguments, cwd=directory)
    return run.returncode, run.stdout, run.stderr


def pull(tick):
    return {"tick": tick, "player": "0", "name": "pull", "payload": 1}


ALTERATIONS = {
    "a payload": (lambda r: r["commands"][2].update(payload=2), 30),
    "a player": (lambda r: r["commands"][2].update(player="0"), 30),
    "a tick": (lambda r: r["commands"][2].update(tick=31), 31),
    "a refused payload": (lambda r: r["commands"][2].update(payload=99), 30),
    "a payload of the wrong type": (lambda r: r["commands"][2].update(payload=[]), 30),
    "an added command": (lambda r: r["commands"].insert(1, pull(12)), 12),
    "a command after the end": (lambda r: r["commands"].append(pull(500)), 500),
    "commands out of order": (lambda r: r["commands"].insert(2, r["commands"][0]), 5),
    "a dropped command": (lambda r: r["commands"].pop(0), 20),
    "a dropped command that did nothing": (lambda r: r["commands"].pop(3), None),
    "a dropped last command": (lambda r: r["commands"].pop(), None),
    "the seed": (lambda r: r.update(seed=8), 0),
    "the options": (lambda r: r.update(options={"goal": 13}), 0),
    "options that start nothing": (lambda r: r.update(options=None), 0),
    "a checksum": (lambda r: r["checksums"].__setitem__(2, "0" * 16), 40),
    "the outcome": (lambda r: r.update(outcome={"winner": "1"}), None),
    "the ending": (lambda r: r.update(ending="abandoned"), None),
    "a length without end": (lambda r: r.update(ticks=1 << 50), 80),
}


@pytest.mark.parametrize(("alter", "tick"), ALTERATIONS.values(), ids=ALTERATIONS)
def test_an_altered_recording_fails_with_the_tick(recording, alter, tick):
    check(json.dumps(recording))
    tick = recording["ticks"] if tick is None else tick
    alter(recording)
    with pytest.raises(Altered, match=f"at tick {tick}:"):
        check(json.dumps(recording))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_verifies_however_an_editor_has_saved_it(recording, encoding):
    pretty = json.dumps(recording, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
    events = check(pretty.replace("\n", "\r\n").encode(encoding))
    assert events == check(json.dumps(recording))
    assert events[-1][3] == {"winner": "0"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": "other"}, 'lacks "format"'),
        ({"version": 2}, "version 1, not 2"),
        ({"engine_version": 5}, "needs engine version 5"),
        ({"commands": [{"tick": "soon"}]}, r"commands\[0\].tick"),
    ],
)
def test_a_recording_that_cannot_be_played_says_why(recording, change, cause):
    with pytest.raises(SetupError, match=cause):
        check(json.dumps({**recording, **change}))


@pytest.mark.parametrize("data", [b"", b"[]", b"\xff\x00\xfe", b'{"format": ', b"[" * 100_000])
def test_other_files_are_not_recordings(data):
    with pytest.raises(SetupError, match="not a recording"):
        read_recording(data)


async def test_the_command_verifies_a_stored_match_and_its_file_and_fails_an_altered_one(tmp_path):
    database, file, app = tmp_path / "game.db", tmp_path / "m.json", "tests.lockstep.game:server"
    async with boot(server, frozen=True, db=str(database)) as booted:
        ada, _ = await pair(booted, goal=5)
        await booted.advance(1.51)
        await ada.room.request("pull", 9)
        await booted.advance(1)
        await ada.room.wait_for("recorded")
        file.write_text(await TugRoom.recording(server.db, ada.room.room_id))

    status, stored, _ = replay(tmp_path, ada.room.room_id, app, "--db", database)
    assert status == 0
    assert stored.endswith('3 commands verified; ending played, outcome {"winner":"0"}\n')
    events = '["over",31,1,{"winner":"0"}]\n'
    assert replay(tmp_path, file, app, "--events") == (0, events, stored)

    file.write_text(file.read_text().replace('"payload": 9', '"payload": 8'))
    status, _, error = replay(tmp_path, file, app)
    assert status == 1
    assert error.startswith("relica: the recording differs from its replay at tick 30:")
