"""Small games, written as the rules of `rule()`, and a way to load each as a fresh release."""

import importlib
import sys
import textwrap
from contextlib import contextmanager

GAME = """
from relica import DurableRoom
from relica.sim import Simulation

class Game(Simulation):
    effects = ("gold",)
    def on_tick(self):
        self.emit("gold", "ada", rule(self))

class Room(DurableRoom):
    simulation = Game
    @classmethod
    def settle(cls, effect, payout):
        payout.credit(effect[3], "gold", effect[4])

def rule(game):
    return 1
"""


def write(folder, program):
    """`program` follows `GAME` in app.py. A line `--- name.py` begins another file."""
    first, *others = textwrap.dedent(program).split("\n--- ")
    for name, text in [("app.py", GAME + first), *(each.split("\n", 1) for each in others)]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text + "\n")
    return folder


@contextmanager
def loaded(folder):
    """The module `app`, whose own imports are forgotten afterwards."""
    own = {path.stem for path in folder.iterdir()}
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield importlib.import_module("app")
    finally:
        sys.path.remove(str(folder))
        for name in [name for name in sys.modules if name.partition(".")[0] in own]:
            del sys.modules[name]


def rules_of(app):
    return app.Room.simulation, app.Room.settle, app.Room.is_urgent
