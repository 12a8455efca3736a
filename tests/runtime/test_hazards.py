"""One ban at a time. In each snippet, `;;` starts a new line."""

from pathlib import Path

import pytest

import relica.sim
from relica.cli.loading import load_object
from relica.runtime.hazards import find_hazards
from relica.runtime.inspection import bans

GAME = """\
from relica.sim import Simulation, rng
{top}
class Game(Simulation):
    def on_tick(self, x=2):
        {body}
"""

BANNED = {
    bans.CLOCK: [
        ("import time", "time.time()"),
        ("import time as t", "t.monotonic()"),
        ("from time import time as now", "now()"),
        ("from time import *", "perf_counter()"),
        ("from datetime import datetime", "datetime.now()"),
        ("import asyncio", "asyncio.sleep(1)"),
        ("import time", "getattr(time, 'time')()"),
        ("import time", "f = lambda: time.time()"),
        ("import time", "[time for time in time.gmtime()]"),
        ("", "import time"),
    ],
    bans.DICE: [
        ("import random", "random.random()"),
        ("from random import Random as Dice", "Dice(1)"),
        ("import secrets", "secrets.randbits(8)"),
        ("import uuid", "uuid.uuid4()"),
        ("import os", "os.urandom(4)"),
    ],
    bans.IO: [
        ("", "open('save')"),
        ("", "print(x)"),
        ("", "input()"),
        ("import os.path", "os.environ['HOME']"),
        ("from pathlib import Path", "Path('a').read_text()"),
        ("import builtins", "builtins.open('save')"),
        ("from builtins import open as read", "read('save')"),
    ],
    bans.DYNAMIC: [
        ("", "__import__('time')"),
        ("", "eval('1')"),
        ("", "exec('import time')"),
        ("", "run = eval"),
        ("", "globals()['time']"),
        ("", "getattr(__builtins__, 'open')"),
        ("", "getattr(self.emit, '__globals__')"),
        ("", "self.emit.__globals__['json']"),
        ("import importlib", "importlib.import_module('time')"),
        ("import typing", "typing.sys.modules"),
    ],
    bans.WHOLE_MODULE: [
        ("import math", "getattr(math, 'si' + 'n')(x)"),
        ("import math", "self.m = math"),
        ("import builtins", "getattr(builtins, 'open')"),
    ],
    "is not something a simulation may import": [
        ("import msgspec", "msgspec.json.encode(x)"),
        ("import decimal", "decimal.Decimal(1)"),
        ("from relica.cli.loading import load_object", "load_object(x)"),
        ("from relica._core.delta import DeltaEncoder", "DeltaEncoder()"),
        ("", "from not_installed import thing"),
    ],
    bans.IDENTITY: [
        ("", "id(self)"),
        ("", "hash('a')"),
        ("", "sorted(x, key=hash)"),
        ("", "'a'.__hash__()"),
    ],
    bans.LOCALE: [("import locale", "sorted(x, key=locale.strxfrm)")],
    bans.POWER: [
        ("", "x ** 2"),
        ("", "x **= 2"),
        ("", "2 ** -1"),
        ("", "1.5 ** 2"),
        ("", "pow(x, 2)"),
        ("import math", "math.pow(x, 2)"),
        ("from operator import pow as p", "p(x, 2)"),
    ],
    bans.INEXACT: [
        *(("import math", f"math.{name}(x)") for name in ("exp", "log", "log2", "hypot", "cbrt")),
        *(("import math as m", f"m.{name}(x)") for name in ("sin", "cos", "tan", "atan2")),
        ("import math", "m = math;;m.sin(x)"),
        ("import functools, math;;GROW = functools.partial(math.exp)", "GROW(x)"),
        ("from math import exp as grow", "grow(x)"),
        ("from math import *", "log10(x)"),
    ],
    bans.FLOAT_SUM: [
        ("", "sum(n / 2 for n in x)"),
        ("WEIGHTS = [0.1, 0.2]", "sum(WEIGHTS)"),
        ("WEIGHTS = {'a': 0.1}", "sum(2 * w for w in WEIGHTS.values())"),
        ("", "rolls = [rng.next_float(x) for _ in x];;sum(rolls)"),
        ("", "parts: list[float] = x;;sum(parts)"),
    ],
    bans.SET_ORDER: [
        ("", "for a in {'a', 'b'}: pass"),
        ("", "[a for a in set(x)]"),
        ("NAMES = frozenset('ab')", "list(NAMES)"),
        ("", "seen = {a for a in x};;for a in seen - {1}: pass"),
        ("", "for a in x.keys() & x.keys(): pass"),
        ("", "self.seen = set();;', '.join(self.seen)"),
        ("", "set(x).pop()"),
        ("", "next(iter(set(x).union(x)))"),
        ("", "max(set(x), key=len)"),
        ("", "a, b = set(x)"),
        ("", "self.emit('a', *set(x))"),
        ("", "x += set('ab')"),
        ("def alive(x): return set(x)", "for a in alive(x): pass"),
        ("TAGS = {'rat': {'a', 'b'}}", "for a in TAGS[x]: pass"),
        ("import itertools", "itertools.chain(set(x))"),
    ],
    bans.SHARED: [
        ("KILLS = 0", "global KILLS;;KILLS += 1"),
        ("KILLS = {}", "KILLS[x] = 1"),
        ("KILLS = {}", "del KILLS[x]"),
        ("KILLS = {'rat': []}", "KILLS[x].append(1)"),
        ("RAT = {'hp': 3}", "monster = RAT;;monster['hp'] -= 1"),
        ("RATS = [{'hp': 3}]", "for rat in RATS:;;    rat['hp'] -= 1"),
        ("import itertools;;IDS = itertools.count()", "next(IDS)"),
        ("WORDS = rng.seed(1)", "rng.next_int(WORDS, 6)"),
        ("", "Game.kills = 1"),
        ("", "type(self).kills = 1"),
        ("", "setattr(Game, 'kills', 1)"),
        ("", "self.catalog['rat']['hp'] -= 1"),
        ("", "self.catalog.rats.pop()"),
    ],
}

ALLOWED = [
    ("", "sum(n * 3 // 2 for n in x) + sum([1, 2]) + sum(int(n / 2) for n in x)"),
    ("", "sum(1 for n in x if n > 0.5)"),
    ("", "sorted(x, key=lambda hero: (hero['hp'], hero['id'])); min(x); max(x, key=len)"),
    ("KINDS = {'a', 'b'}", "x in KINDS and x not in {1, 2} and len(set(x))"),
    ("", "for a in sorted(set(x)): pass"),
    ("", "names = set(x);;names = sorted(names);;for name in names: pass"),
    ("", "any(a > 1 for a in set(x)); {a + 1 for a in set(x)}; sorted(a for a in set(x))"),
    ("", "seen = set();;seen.add(x);;seen |= {1}"),
    ("", "10**6 + (1 << 53) + x / 2"),
    ("import math", "math.floor(math.sqrt(x)) + math.isqrt(x) + math.gcd(x, 2)"),
    ("from relica.sim import exact", "exact.pow_int(x, 2)"),
    ("import relica.sim.exact", "relica.sim.exact.pow_int(x, 2)"),
    ("from collections import Counter", "Counter(x).most_common()"),
    ("import time", "time = x;;id = time;;hash = [id for open in x if open]"),
    ("", "x.id + x.time + x['hash'] + x.random()"),
    ("", "getattr(self, f'on_{x}')()"),
    ("RAT = {'hp': 3}", "rat = dict(RAT);;rat['hp'] -= 1"),
    ("RAT = {'hp': 3}", "rat = RAT;;rat = {**rat};;rat['hp'] -= 1"),
    ("ORDER = [1, 2]", "order = ORDER[:];;order.reverse()"),
    ("Row = dict[str, int]", "hero: Row = x;;hero['hp'] -= 1"),
    ("from relica.errors import SetupError", "raise SetupError"),
    ("LIMIT = 5", "left = LIMIT;;left -= 1"),
    ("COSTS = [];;for n in range(9): COSTS.append(n * n)", "COSTS[x]"),
    ("", "self.state['log'].append(rng.next_int(self.state['rng'], 6))"),
    ("RAT = {'hp': 3};;def hit(rat): rat = dict(rat); rat['hp'] -= 1", "hit(RAT)"),
    ("RATS = [{'hp': 3, 'pace': 0.5}]", "sum(rat['hp'] for rat in RATS)"),
    ("", "left = self.catalog['lives'];;left -= 1"),
    ("import dataclasses;;@dataclasses.dataclass(frozen=True);;class P: x: int", "P(x)"),
    ("import enum, typing;;class K(enum.Enum): A = 1;;class P(typing.NamedTuple): x: K", "P(K.A)"),
    ("import functools;;@functools.cache;;def cost(n): return n", "cost(x)"),
    ("from hashlib import blake2b, sha256;;from bisect import bisect", "blake2b, sha256, bisect"),
    ("from pathlib import Path", "note: Path = x"),
]


def findings_in(project, top, body):
    text = GAME.format(top=top.replace(";;", "\n"), body=body.replace(";;", "\n        "))
    project({"game.py": text})
    return find_hazards(load_object("game:Game")), len(text.splitlines())


@pytest.mark.parametrize(
    ("top", "body", "advice"),
    [
        pytest.param(top, body, advice, id=f"{top} | {body}")
        for advice, snippets in BANNED.items()
        for top, body in snippets
    ],
)
def test_a_ban_is_caught_with_its_line_and_advice(project, top, body, advice):
    findings, last_line = findings_in(project, top, body)
    assert len(findings) == 1
    [finding] = findings
    assert str(finding.place) == f"game.py:{last_line}"
    assert advice in finding.problem


@pytest.mark.parametrize(("top", "body"), ALLOWED)
def test_ordinary_code_raises_no_alarm(project, top, body):
    assert findings_in(project, top, body)[0] == []


SIM_FILES = sorted(Path(relica.sim.__file__).parent.glob("*.py"))
# These inspect a class, drive a game or save it, and decide nothing in play.
NOT_RULES = ("__init__", "catalog", "declaring", "runner", "saving", "tracebacks")
NOT_RULES += ("annotations", "codec", "declaration", "records", "shapes", "typed")


@pytest.mark.parametrize("name", [file.stem for file in SIM_FILES if file.stem not in NOT_RULES])
def test_relica_sim_is_pure(project, name):
    source = SIM_FILES[0].with_stem(name).read_text()
    project({"copied.py": source + "\ndef spoil(): print()"})
    findings, _ = findings_in(project, "import copied", "getattr(copied, x)")
    assert [finding.problem for finding in findings] == [f"print {bans.IO}"]
