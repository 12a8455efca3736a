import json
from pathlib import Path

import pytest

from relica import Server
from relica.games.lanes import Siege
from relica.games.lanes.browser import solo
from relica.games.lanes.room import add_lanes
from relica.lockstep.verify import read_recording, verify
from relica.testing import ServerError, boot


async def test_a_match_against_the_online_bot_is_downloaded_once_it_has_ended():
    server = Server()
    add_lanes(server)
    async with boot(server, frozen=True, speed=20) as booted:
        client = booted.client()
        room = await client.join_or_create("lanes")
        path = f"/api/lanes/recordings/{room.room_id}"
        await room.request("add_bots")
        await room.request("spawn", "pike")
        with pytest.raises(ServerError) as early:
            await client.get(path)
        await booted.advance(11)
        await room.wait_for("recorded")
        recording = read_recording(json.dumps(await client.get(path)))

    assert early.value.code == 404
    assert recording.outcome == {"winner": "1", "reason": "castle"}
    assert verify(recording, Siege, None)[-1][3] == recording.outcome


def test_a_match_alone_is_a_recording_too():
    solo.start()
    played = solo.play([["spawn", "rider"], ["spawn", "ogre"]], 5000)

    recording = read_recording(played["recording"])
    assert verify(recording, Siege, None)[-1][3] == played["ending"]["outcome"]
    assert [command.payload for command in recording.commands if command.player == "0"] == ["rider"]


def test_a_file_of_the_first_version_still_verifies():
    recording = read_recording(Path(__file__).with_name("version1.json").read_bytes())
    assert verify(recording, Siege, None)[-1][3] == {"winner": "1", "reason": "castle"}
