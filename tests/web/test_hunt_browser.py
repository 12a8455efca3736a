"""The local room that the page runs under Pyodide, here under CPython."""

import json

import pytest

from relica.games.hunt import browser as local_room
from relica.games.hunt.content_files import BUNDLED_CONTENT, bundled_catalog
from relica.games.hunt.views import HERO_FIELDS
from relica.sim.delta import DeltaDecoder

ZONES = list(bundled_catalog().zones)


@pytest.mark.parametrize("zone", [ZONES[0], ZONES[-1]])
def test_a_local_rooms_frames_add_up_to_its_events(zone):
    decoder, xp = DeltaDecoder(), HERO_FIELDS.index("xp")
    before = decoder.apply(local_room.open_room(str(BUNDLED_CONTENT), zone, 7, 0)["frame"])
    earned = 0
    for _ in range(50):
        played = json.loads(json.dumps(local_room.advance(40)))
        after = decoder.apply(played["frame"])
        earned += sum(event[5] for event in played["events"] if event[0] == "reward")

    assert decoder.tick == 2000
    assert sum(after[seat][xp] - before[seat][xp] for seat in range(4)) == earned > 0
