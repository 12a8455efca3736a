"""What stops a server from starting, and what must not. `# here` marks the line to be named."""

import pytest

from relica.errors import SetupError
from relica.runtime.purity import require_purity
from relica.testing import boot
from tests.runtime.programs import loaded, write
from tests.support.command import run_relica

IMPORTS = "import dataclasses, datetime, functools, os, random, secrets, time, uuid\n"
GAME = "class Game(Game):\n"
SETTLE = "class Room(Room):\n @classmethod\n def settle(cls, effect, payout):\n"

READINGS = [
    *("time.time()", "time.monotonic_ns()", "time.perf_counter()", "time.gmtime().tm_hour"),
    *("time.strftime('%H')", "datetime.datetime.now()", "datetime.date.today().day"),
    *("random.random()", "random.choice([1])", "random.Random().random()", "random.Random(None)"),
    *("random.SystemRandom()", "secrets.token_hex()", "uuid.uuid4().hex", "os.urandom(4)"),
    *("sorted([1], key=lambda _: random.random())", "[time.time() for _ in 'a']", "max(random)"),
]
IMPURE = {
    **{reading: f"def rule(game): return {reading}  # here" for reading in READINGS},
    "a renamed clock": "from time import time as now\ndef rule(game): return now()  # here",
    "renamed dice": "from random import randint as roll\ndef rule(game): roll(1, 6)  # here",
    "built-in dice": "from random import random\ndef rule(game): random()  # here",
    "urandom alone": "from os import urandom\ndef rule(game): urandom(1)  # here",
    "a secret alone": "from secrets import choice\ndef rule(game): choice('a')  # here",
    "a renamed class": "from datetime import datetime as D\ndef rule(game): D.utcnow()  # here",
    "a bound method": "now = datetime.datetime.now\ndef rule(game): now()  # here",
    "a local alias": "def rule(game):\n t = time\n return t.time()  # here",
    "an import in a function": "def rule(game):\n from time import time\n time()  # here",
    "numpy": "def rule(game):\n import numpy as np\n return np.random.rand()  # here",
    "numpy unseeded": "def rule(game):\n import numpy.random as r\n r.default_rng()  # here",
    "another module": "import util\ndef rule(game): util.a()\n"
    "--- util.py\nimport time\ndef a(): b()\ndef b(): time.time()  # here",
    "a helper's method": "class K:\n def f(self): time.time()  # here\ndef rule(game): K().f()",
    "a constructor": "class K:\n def __init__(self): time.time()  # here\ndef rule(game): K()",
    "a default": "def rule(game, clock=time.time): clock()  # here",
    "a table": "T = {'a': [time.time]}\ndef rule(game): T['a'][0]()  # here",
    "a partial": "d6 = functools.partial(random.randint, 1, 6)\ndef rule(game): d6()  # here",
    "a class attribute": GAME + " clock = time.time\n def view(self): self.clock()  # here",
    "a default factory": "@dataclasses.dataclass\nclass K:\n"
    " at: float = dataclasses.field(default_factory=time.time)\ndef rule(game): K()  # here",
    "dice that rooms share": "DICE = random.Random(1)\ndef rule(game): DICE.random()  # here",
    "the time of import": "T = time.time()  # here\nU = T + 1\ndef rule(game): return U",
    "a default made at import": "def rule(game, t=time.time()):  # here\n return t",
    "a class's value": GAME + " luck = random.random()  # here\n def view(self): self.luck",
    "a rolled table": "T = [random.random() + n for n in (1, 2)]  # here\ndef rule(game): T",
    "a shuffled table": "T = [1, 2]\nrandom.shuffle(T)  # here\ndef rule(game): return T",
    "a value from a helper": "from util import T\ndef rule(game): return T\n--- util.py\n"
    "import os\ndef f():\n n = os.urandom(1)  # here\n return n\nT = f()",
    "a migrator": GAME + " migrators = {1: lambda state: time.time()}  # here",
    "a handler found by name": GAME + " def on_command(self, c): getattr(self, f'do_{c.name}')()\n"
    " def do_dig(self): time.time()  # here",
    "a handler named by the command": GAME + " def on_command(self, c): getattr(self, c.name)()\n"
    " def dig(self): time.time()  # here",
    "settle": SETTLE + "  payout.give('ada', {'id': uuid.uuid4().hex})  # here",
    "settle's helper": SETTLE + "  cls.pay()\n @classmethod\n def pay(cls): time.time()  # here",
}

HARMLESS = [
    *("datetime.timedelta(days=1)", "datetime.datetime.fromtimestamp(game.now_ms, datetime.UTC)"),
    *("time.gmtime(game.tick)", "time.strftime('%H', game.t)", "time.sleep(0)", "game.time.time()"),
    *("random.Random(game.state['seed']).random()", "random.Random(x=game.tick)"),
    *("isinstance(game, random.Random)", "uuid.uuid5(uuid.NAMESPACE_URL, 'a')", "uuid.UUID(int=1)"),
    *("secrets.compare_digest('a', 'b')", "print(2 ** 0.5, list({1, 2}), os.sep, hash(1))"),
]
PURE = {
    **{use: f"def rule(game): return {use}" for use in HARMLESS},
    "a route": "STARTED = time.time()\nasync def route(request): return time.time() - STARTED",
    "sample and its helpers": GAME + " @classmethod\n def sample(cls, seed): cls.noise(), f()\n"
    " @classmethod\n def noise(cls): random.random()\n def view(self): getattr(self, 'a', 0)\n"
    "def f(): time.time()",
    "the room's other hooks": "class Room(Room):\n @classmethod\n"
    " def plan_command(cls, game, player, command): time.time()",
    "the rest of a module": "import util\ndef rule(game): util.a()\n"
    "--- util.py\nimport time\ndef a(): pass\ndef b(): time.time()",
    "the rest of a class": "class K:\n def a(self): pass\n def b(self): time.time()\n"
    "def rule(game): K().a()",
    "an overridden method": f"{GAME} def view(self): time.time()\n{GAME} def view(self): pass",
    "names that only look alike": "def rule(game, time=1):\n random = game.dice\n random.random()",
    "a module of the game's own": "from lib import random\ndef rule(game): random.random()\n"
    "--- lib/random.py\ndef random(): return 4",
    "dice seeded later": "def rule(game):\n dice = random.Random()\n dice.setstate(game.d)",
    "shared dice seeded each time": "D = random.Random()\n"
    "def rule(game): D.seed(game.tick); D.random()",
    "a default that is never used": "def roll(dice=random): dice.random()\n"
    "def rule(game): roll(random.Random(game.tick))",
    "an object made at import": "class K:\n def __init__(self): self.at = time.time()\n"
    "CONFIG = K()\ndef rule(game): return CONFIG",
    "a table from a seed": "D = random.Random(1)\nT = [D.random() for _ in 'ab']\n"
    "def rule(game): return T",
    "a table whose loading is timed": "def load():\n began = time.time()\n rows = [1]\n"
    " print(time.time() - began)\n return rows\nT = load()\ndef rule(game): return T",
    "numpy from a seed": "def rule(game):\n import numpy\n numpy.random.default_rng(game.tick)",
}


@pytest.mark.parametrize("name", IMPURE)
def test_the_clock_and_ambient_dice_are_refused_by_line(tmp_path, monkeypatch, name):
    monkeypatch.chdir(write(tmp_path, IMPORTS + IMPURE[name]))
    (place,) = (
        f"{file.name}:{number}: "
        for file in tmp_path.glob("*.py")
        for number, line in enumerate(file.read_text().splitlines(), 1)
        if line.endswith("# here")
    )
    with loaded(tmp_path) as app, pytest.raises(SetupError) as refusal:
        require_purity(app.Game, app.Room.settle)

    message = str(refusal.value)
    assert message.startswith(place)
    assert "use self.tick or self.now_ms" in message or "use relica.sim.rng" in message
    assert "see also" not in message


@pytest.mark.parametrize("name", PURE)
def test_a_working_game_is_not(tmp_path, caplog, name):
    with loaded(write(tmp_path, IMPORTS + PURE[name])) as app:
        require_purity(app.Game, app.Room.settle)
    assert not caplog.records


SERVED = """
import random, time
from relica import LockstepRoom, Server
def rule(game): return {rule}
class Match(LockstepRoom):
    simulation = Game
    def bot(simulation, player): random.random()
server = Server()
server.define("game", {room})
"""


@pytest.mark.parametrize("flags", [[], ["--workers", "2", "--db", "postgresql:///unused"]])
def test_serve_stops_with_one_line_before_it_touches_any_data(tmp_path, flags):
    write(tmp_path, SERVED.format(rule="random.randint(1, 6)", room="Room"))
    line = (tmp_path / "app.py").read_text().partition("randint")[0].count("\n") + 1
    result = run_relica("serve", "app:server", "--port", "0", *flags, cwd=tmp_path)

    assert result.returncode == 1
    (message,) = result.stderr.splitlines()
    assert f"app.py:{line}: random.randint is randomness from outside the state" in message
    assert not list(tmp_path.glob("*.db"))


async def test_a_lockstep_game_is_held_to_the_same(tmp_path):
    write(tmp_path, SERVED.format(rule="time.time()", room="Match"))
    with loaded(tmp_path) as app, pytest.raises(SetupError, match=r"app.py:\d+: time.time reads"):
        async with boot(app.server):
            pass


async def test_a_bot_may_roll_any_dice(tmp_path):
    with loaded(write(tmp_path, SERVED.format(rule="1", room="Match"))) as app:
        async with boot(app.server) as booted:
            assert await booted.client().join_or_create("game")
