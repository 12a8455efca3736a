"""How far the purity check follows a game. Each line that it must name ends in `# here`."""

from pathlib import Path

import pytest

from relica.cli.loading import load_object
from relica.runtime.hazards import find_hazards

GAMES = {
    "the room beside the game is left alone": """
        import os, time
        from relica.sim import Simulation
        RATE = 3
        PORT = os.environ.get("PORT")
        VISITS = []
        class Game(Simulation):
            def on_tick(self):
                self.state["gold"] += RATE
        class Room:
            simulation = Game
            def on_join(self):
                VISITS.append(time.time() ** 2)
    """,
    "helpers, constants, bases and migrators are followed": """
        import random, time
        from relica.sim import Simulation
        STARTED = time.time()  # here
        def age():
            return STARTED
        def older(n):
            return older(n - 1) if n else age()
        def add_luck(state):
            state["luck"] = random.random()  # here
        class Base(Simulation):
            def view(self, when=time.time()):  # here
                return {}
        class Game(Base):
            migrators = {1: add_luck}
            def on_tick(self):
                older(3)
    """,
    "what fills a table at import is followed": """
        import random
        from relica.sim import Simulation
        COSTS, HANDLERS = [], {}
        for level in range(3):
            COSTS.append(random.random())  # here
        def handles(name):
            def register(function):
                HANDLERS[name] = function
                return function
            return register
        @handles("dig")
        def dig(game):
            print("dug")  # here
        class Game(Simulation):
            def on_command(self, command):
                HANDLERS[command.name](COSTS)
    """,
    "what a table was made with is followed": """
        import decimal, math
        from relica.sim import Simulation
        KINDS, T = {"a", "b"}, {}
        GROWTH = [
            1.07 ** 10,  # here
        ]
        def build():
            return [math.exp(n) for n in range(3)]  # here
        def add(name):
            T[name] = hash(name)  # here
        COSTS, ORDER, UNREAD = build(), 1, 2
        NAMES = list(KINDS)  # here
        OTHERS = list(KINDS), math.sin(1)
        add("a")
        class Order(decimal.Decimal): pass
        class Game(Simulation):
            def on_tick(self):
                self.emit(GROWTH, COSTS, NAMES, T)
                Order()  # here
    """,
    "outside code may not write what the game reads": """
        from relica.sim import Simulation
        BONUS = {"gold": 1}
        RATE = 1
        class Game(Simulation):
            def on_tick(self):
                self.state["gold"] += BONUS["gold"] * RATE
        class Room:
            def happy_hour(self):
                global RATE
                RATE = 2  # here
                BONUS["gold"] = 2  # here
    """,
    "class attributes and defaults are shared, instance attributes are not": """
        from dataclasses import dataclass, field
        from relica.sim import Simulation
        @dataclass
        class Bag:
            things: list = field(default_factory=list)
            def put(self, thing):
                self.things.append(thing)
        class Game(Simulation):
            log = []
            scratch = []
            def on_tick(self, memo={}):
                self.log.append(Bag())  # here
                memo[1] = 2  # here
                self.scratch = []
                self.scratch.append(1)
    """,
    "values are followed into parameters": """
        from relica.sim import Simulation
        RAT = {"hp": 3}
        def hit(monster):
            monster["hp"] -= 1  # here
        def first(names: set[str]):
            return [*names][0]  # here
        class Game(Simulation):
            def greet(self, names):
                for name in names:  # here
                    hit(RAT)
            def on_tick(self):
                self.greet({first(self.state["a"]), "b"})
    """,
    "only the game's own sample hook is exempt": """
        import random
        from relica.sim import Sample, Simulation
        class Loot:
            @classmethod
            def sample(cls):
                return random.random()  # here
        class Game(Simulation):
            @classmethod
            def sample(cls, seed):
                import tomllib
                return Sample(catalog_data=tomllib.load(open("catalog.toml", "rb")))
            def on_tick(self):
                Loot.sample()
    """,
    "a sample hook that the game calls is checked": """
        from relica.sim import Simulation
        class Game(Simulation):
            @classmethod
            def sample(cls, seed):
                return open("catalog.json")  # here
            def on_tick(self):
                self.sample(1)
    """,
    "modules beside the game are followed by name": {
        "game.py": """
            import rules
            from loot.tables import *
            from relica.sim import Simulation
            class Game(Simulation):
                def on_tick(self):
                    rules.update(self.state)
                    rules.COUNT = roll()  # here
                    rules.time.time()  # here
        """,
        "rules.py": """
            import time
            def update(state):
                import game
                return hash(game.Game)  # here
            def unused():
                return time.time()
        """,
        "loot/tables.py": """
            def roll():
                return id(1)  # here
        """,
    },
    "a package is followed through relative imports and re-exports": {
        "game/__init__.py": "from . import rules\nfrom .main import Game",
        "game/main.py": """
            from relica.sim import Simulation
            from . import rules as r, skills
            class Game(Simulation):
                def on_command(self, name):
                    getattr(skills, name)(r.damage())
        """,
        "game/rules.py": """
            from random import random as damage_roll
            def damage():
                return damage_roll()  # here
        """,
        "game/skills.py": """
            def smite(damage):
                return damage ** 2  # here
        """,
    },
    "a file with a byte order mark and Windows line ends is read": {
        "game.py": b"\xef\xbb\xbffrom relica.sim import Simulation\r\n"
        b"class Game(Simulation):\r\n"
        b"    name = hash('\xc3\xa9')  # here\r\n"
    },
}


@pytest.mark.parametrize("files", GAMES.values(), ids=list(GAMES))
def test_exactly_the_marked_lines_are_named(project, files):
    files = files if isinstance(files, dict) else {"game.py": files}
    project(files)
    marked = [
        f"{name}:{number}"
        for name in sorted(files)
        for number, line in enumerate(Path(name).read_bytes().splitlines(), 1)
        if line.endswith(b"# here")
    ]
    assert [str(finding.place) for finding in find_hazards(load_object("game:Game"))] == marked


def test_code_with_no_source_does_not_pass(project):
    made = "exec('class Game(Simulation):\\n def on_tick(self): pass')"
    project({"game.py": f"from relica.sim import Simulation\n{made}"})
    [finding] = find_hazards(load_object("game:Game"))
    assert finding.problem == "Game.on_tick has no Python source to check"
