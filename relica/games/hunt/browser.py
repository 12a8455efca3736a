"""A hunt in the visitor's own browser. The page calls this under Pyodide, in place of a server."""

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import Row
from relica.games.hunt.content_files import read_content
from relica.games.hunt.parties import sample_hero
from relica.games.hunt.reference import ReferenceHunt
from relica.sim import Command, rng
from relica.sim.framing import Framer
from relica.sim.runner import Runner

_NAMES = ("Brannoc", "Ysolde", "Pip", "Marrow")


class _LocalRoom:
    """The room's part, for a party that plays itself."""

    def __init__(self, catalog: Catalog, zone: str, seed: int, now_ms: int) -> None:
        hunt = ReferenceHunt.create("local", rng.seed(seed), {"zone": zone}, catalog, now_ms)
        self._runner, self._framer = Runner(hunt), Framer()
        self._framer.ask_for_keyframe()
        classes, level = list(catalog.classes), catalog.zones[zone]["level"]
        for seat, name in enumerate(_NAMES):
            hero = sample_hero(catalog, classes[(seed + seat) % len(classes)], level, seed)
            self._runner.apply(Command("join", f"hero-{seat}", hero | {"name": name, "auto": True}))

    def play(self, ticks: int) -> Row:
        runner = self._runner
        events = runner.play(ticks, watched=True)
        return {
            "events": events,
            "frame": self._framer.frame(runner.simulation.tick, runner.view()),
        }


_rooms: dict[str, _LocalRoom] = {}


def open_room(content: str, zone: str, seed: int, now_ms: int) -> Row:
    """Replace the room with a new one for a party of the zone's level, and give its keyframe."""
    room = _rooms["local"] = _LocalRoom(Catalog(read_content(content)), zone, seed, now_ms)
    return room.play(0)


def advance(ticks: int) -> Row:
    """The `events` and `frame` that a server would send for these ticks."""
    return _rooms["local"].play(ticks)
