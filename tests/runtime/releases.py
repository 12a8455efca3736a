"""Pairs of releases. `<<old|new>>` marks where the two differ."""

import re


def both(program):
    pattern = re.compile(r"<<(.*?)\|(.*?)>>", re.DOTALL)
    assert pattern.search(program)
    return pattern.sub(r"\1", program), pattern.sub(r"\2", program)


def _rule(expression, *setup):
    return "\n".join((*setup, f"def rule(game): return {expression}"))


def _game(*lines):
    return "\n    ".join(("class Game(Game):", *lines)) + "\nRoom.simulation = Game"


def _room(*lines):
    return "\n    ".join(("class Room(Room):", *lines))


_SETTLE = "@classmethod", "def settle(cls, effect, payout):"
_DECORATOR = """
import functools
def times(n):
    def decorate(f):
        @functools.wraps(f)
        def wrapper(*args): return f(*args) * n
        return wrapper
    return decorate
"""

CHANGED = {
    "a literal": _rule("<<1|2>>"),
    "a literal's type": _rule("<<1|True>>"),
    "an operator": _rule("game.tick <<+|->> 1"),
    "a comparison": _rule("game.tick <<<|<=>> 1"),
    "an indent": "def rule(game):\n n = 0\n if game.tick:\n  n += 1\n<< |  >>n *= 2\n return n",
    "a loop's end": "def rule(game):\n for n in range(3):\n  if n: <<break|continue>>\n return n",
    "what a try covers": "def rule(g):\n <<g.a()|pass>>\n try:\n  <<pass|g.a()>>\n  g.b()\n"
    " except Exception: return 0",
    "an exchange": "def rule(game):\n <<a, b|b, a>> = game.a, game.b\n return a - b",
    "a negation": _rule("1 if <<|not >>game.a else 2"),
    "a test for None": _rule("1 if game.a is <<|not >>None else 2"),
    "a keyword": _rule("dict(<<a|b>>=1)"),
    "a lambda": _rule("(lambda: <<1|2>>)()"),
    "a constant": _rule("RATE", "RATE = <<1|2>>"),
    "a huge constant": _rule("RATE", "RATE = 10**5000 + <<1|2>>"),
    "a deep table": _rule("T", "T = {'a': [{'b': (1, <<2|3>>)}]}"),
    "a table's order": _rule("next(iter(T))", "T = <<{'a': 1, 'b': 2}|{'b': 2, 'a': 1}>>"),
    "the order of a table of sets": _rule("T", "T = [<<{'a'}, {'b'}|{'b'}, {'a'}>>]"),
    "a set": _rule("T", "T = {'a', '<<b|c>>'}"),
    "a table made from a set": _rule("T", "T = {k: <<1|2>> for k in {'a', 'b'}}"),
    "a table that is copied, then edited": "T = {'a': {'hp': <<1|2>>}}\n"
    "def rule(game):\n row = T['a']\n row = dict(row)\n row['hp'] = 0\n T['a'].copy().clear()",
    "a table that a helper copies, then edits": _rule(
        "hit(T)", "T = {'hp': <<1|2>>}", "def hit(row):\n row = dict(row)\n row['hp'] = 0"
    ),
    "a list that is sliced, then edited": _rule("T[:].pop()", "T = [<<1|2>>]"),
    "a defaultdict": _rule(
        "T[1]", "import collections", "T = collections.defaultdict(int, a=<<1|2>>)"
    ),
    "a table filled at import": _rule("T", "T = {}", "def add(k): T[k] = 1", "add(<<1|2>>)"),
    "a table filled by another module": _rule("rules.T", "import rules, content")
    + "\n--- rules.py\nT = []\ndef add(x): T.append(x)"
    + "\n--- content.py\nimport rules\nrules.add(<<1|2>>)",
    "a registered handler": _rule(
        "T['dig']()", "T = {}", "def on(f): T[f.__name__] = f", "@on", "def dig(): return <<1|2>>"
    ),
    "a self-registering object": _rule(
        "ALL[0].hp",
        "ALL = []",
        "class Foe:\n def __init__(self, hp): self.hp = hp; ALL.append(self)",
        "Foe(<<1|2>>)",
    ),
    "a self-registering class": _rule(
        "Foe.kinds",
        "class Foe:\n kinds = []\n def __init_subclass__(cls): Foe.kinds.append(cls)",
        "class Rat(Foe): hp = <<1|2>>",
    ),
    "a prototype whose copies change": _rule(
        "copy.copy(RAT).hit()",
        "import copy",
        "class Foe:\n def __init__(self, hp): self.hp = hp\n def hit(self): self.hp -= 1",
        "RAT = Foe(<<1|2>>)",
    ),
    "a helper's helper": _rule("a()", "def a(): return b()", "def b(): return a() + <<1|2>>"),
    "a module's member": _rule("rules.RATE", "import rules") + "\n--- rules.py\nRATE = <<1|2>>",
    "a module searched by name": _rule("getattr(rules, game.x)", "import rules")
    + "\n--- rules.py\ndef dig(): return <<1|2>>",
    "a global searched by name": _rule("globals()['do_' + game.x]", "def do_a(): return <<1|2>>"),
    "an import in a function": "def rule(game):\n from rules import RATE\n return RATE"
    "\n--- rules.py\nRATE = <<1|2>>",
    "a dotted import in a function": "def rule(game):\n import pack.rules\n return pack.rules.f()"
    "\n--- pack/rules.py\ndef f():\n from . import rates\n return rates.A"
    "\n--- pack/rates.py\nA = <<1|2>>",
    "an import that a lambda uses": "def rule(game):\n import rules as r\n return lambda: r.A"
    "\n--- rules.py\nA = <<1|2>>",
    "a library's function": _rule("f(1.5)", "from math import <<floor|ceil>> as f"),
    "a closure": "def make(n): return lambda game: n\nrule = make(<<1|2>>)",
    "closures swapped": _rule(
        "T", "def make(n): return lambda: n", "T = [*map(make, <<'ab'|'ba'>>)]"
    ),
    "a default": "def rule(game, n=<<1|2>>): return n",
    "a keyword default": "def rule(game, *, n=<<1|2>>): n += 1; return n",
    "a decorator's argument": _DECORATOR + "@times(<<1|2>>)\ndef rule(game): return 1",
    "a decorated function": _DECORATOR + "@times(2)\ndef rule(game): return <<1|2>>",
    "a cached function": "import functools\n@functools.cache\ndef rule(game): return <<1|2>>",
    "a context manager": _rule(
        "f()", "import contextlib", "@contextlib.contextmanager", "def f(): yield <<1|2>>"
    ),
    "a dispatched function": "import functools\nrule = functools.singledispatch(rule)\n"
    "@rule.register\ndef _(game: int): return <<1|2>>",
    "a partial": "import functools\nrule = functools.partial(max, key=<<1|2>>)",
    "a table's bound method": "rule = {'a': <<1|2>>}.get",
    "an enum": _rule("Kind(1)", "import enum", "class Kind(enum.Enum): A = 1; B = <<2|3>>"),
    "a dataclass's default": _rule(
        "Foe()", "import dataclasses", "@dataclasses.dataclass", "class Foe: hp: int = <<1|2>>"
    ),
    "a dataclass with slots": _rule(
        "RAT",
        "import dataclasses",
        "@dataclasses.dataclass(slots=True, frozen=True)",
        "class Foe: hp: int",
        "RAT = Foe(<<1|2>>)",
    ),
    "a named tuple": _rule(
        "P(1, 2).x", "import collections", "P = collections.namedtuple('P', '<<x y|y x>>')"
    ),
    "a struct's bounds": _rule(
        "msgspec.convert({}, Order)",
        "import msgspec, typing",
        "class Order(msgspec.Struct): n: typing.Annotated[int, msgspec.Meta(le=<<1|2>>)]",
    ),
    "a struct": _rule(
        "RAT", "import msgspec", "class F(msgspec.Struct): hp: int", "RAT = F(<<1|2>>)"
    ),
    "a namespace": _rule("C.a", "import types", "C = types.SimpleNamespace(a=<<1|2>>)"),
    "a read-only table": _rule("C", "import types", "C = types.MappingProxyType({1: <<1|2>>})"),
    "a fraction": _rule("C", "import fractions", "C = fractions.Fraction(1, <<2|3>>)"),
    "a duration": _rule("C", "import datetime", "C = datetime.timedelta(<<2|3>>)"),
    "a pattern": _rule("C", "import re", "C = re.compile('<<a|b>>')"),
    "an array": _rule("C", "import array", "C = array.array('i', [<<1|2>>])"),
    "a file read at import": _rule(
        "T",
        "import json, pathlib",
        "T = json.loads(pathlib.Path(__file__).with_name('t.json').read_text())",
    )
    + "\n--- t.json\n[<<1|2>>]",
    "version": _game("version = <<1|2>>"),
    "engine_version": _game("engine_version = <<1|2>>"),
    "effects": _game("effects = ('gold', <<|'ore'>>)"),
    "a migrator": _game("migrators = {1: lambda state: state.update(a=<<1|2>>)}"),
    "a class attribute": _game("rate = <<1|2>>") + "\n" + _rule("game.rate"),
    "a property": _game("@property", "def rate(self): return <<1|2>>"),
    "a property whose result is edited": _game(
        "@property", "def bag(self): return self.state['<<a|b>>']", "def f(self): self.bag.pop()"
    )
    + "\ndef rule(game): game.f()",
    "an overridden method": _game("def view(self): return <<1|2>>")
    + "\n"
    + _game("def view(self): return super().view()"),
    "a sample that is played": _game(
        "@classmethod", "def sample(cls, seed): return <<1|2>>", "def view(self): self.sample(1)"
    ),
    "a class made by type()": "Room.simulation = type('G', (Game,), {'view': lambda s: <<1|2>>})",
    "a helper made by type()": _rule("K.hp", "K = type('K', (), {'hp': <<1|2>>})"),
    "settle": _room(*_SETTLE, " return <<1|2>>"),
    "is_urgent": _room("@classmethod", "def is_urgent(cls, effect): return <<True|False>>"),
    "what settle reads of its room": _room("price = <<1|2>>", *_SETTLE, " return cls.price"),
    "a catalog that settle reads": _room("catalog = <<1|2>>", *_SETTLE, " return cls.catalog"),
    "the room's helper": _room(
        "price = <<1|2>>", "@classmethod", "def pay(room): room.price", *_SETTLE, " cls.pay()"
    ),
    "the room's base": _room(*_SETTLE, " return <<1|2>>")
    + "\n"
    + _room(*_SETTLE, " super().settle(effect, payout)"),
    "a room that is handed on": "def pay(room): return room.price\n"
    + _room("price = <<1|2>>", *_SETTLE, " pay(cls)"),
    "a room searched by name": _room(
        "@classmethod", "def pay_a(cls): return <<1|2>>", *_SETTLE, " getattr(cls, effect[0])()"
    ),
    "a decorated settle": _DECORATOR
    + _room("price = <<1|2>>", "@classmethod", "@times(1)", _SETTLE[1], " return cls.price"),
    "what the simulation reads of its room": _rule("Room.price", "Room.price = <<1|2>>"),
}

SAME = {
    "comments and blank lines": "<<|\n\n# Why.\n\n>>def rule(game):<<|  # So.\n>>\n return 1",
    "docstrings": "class K:\n <<pass|'Doc.'>>\ndef rule(game):\n <<|'Doc.'>>\n"
    " class L:\n  <<pass|'Doc.'>>\n return K, L, None, lambda: 1",
    "layout": _rule(
        "(game.a and<<|\n>> game.b or<<|\n>> game.c) and [1,<<|\n>> 0x2, <<'a'|\"a\">>]"
    ),
    "a long assignment": "def rule(game):\n (a,<<|\n>> b) = game.a, game.b\n return a - b",
    "an annotation": "def rule(game<<|: Game>>)<<| -> int>>:\n n<<|: int>> = 1\n return n",
    "the order of definitions": _rule(
        "a() + b()", "<<def a(): 1\ndef b(): 2|def b(): 2\ndef a(): 1>>"
    ),
    "a set's order": _rule("T", "T = {<<'a', 'b', 8, 0|0, 8, 'b', 'a'>>}"),
    "unrelated code": "PORT = <<1|2>>\ndef route(): return PORT + <<1|2>>",
    "the rest of a module": _rule("rules.A", "import rules") + "\n--- rules.py\nA = 1\nB = <<1|2>>",
    "the rest of a module imported late": "def rule(game):\n import rules\n return rules.A"
    "\n--- rules.py\nA = 1\nB = <<1|2>>",
    "the module that a helper is in": "from <<a|b>> import rule\n--- <<a|b>>.py\ndef rule(g): 2",
    "sample": _game("@classmethod", "def sample(cls, seed): return <<1|2>>"),
    "a default spelt out": _game("<<pass|version = 1>>"),
    "the simulation's name": "class <<A|B>>(Game):\n def view(self): return super().view()\n"
    "Room.simulation = <<A|B>>",
    "the room's name": "class <<A|B>>(Room):\n @classmethod\n def settle(cls, effect, payout):\n"
    "  super().settle(effect, payout)\nRoom = <<A|B>>",
    "the room's other members": _room(
        "catalog = {'a': <<1|2>>}",
        "max_players = <<1|2>>",
        "@classmethod",
        "def plan_command(cls, game, player, command): return <<1|2>>",
        *_SETTLE,
        " payout.catalog['a'], cls.is_urgent(effect)",
    ),
    "the catalog of a room that is searched": _room(
        "catalog = <<1|2>>", *_SETTLE, " getattr(cls, effect[0])(payout.catalog)"
    ),
}

STABLE = {
    "sets": _rule(
        "len(A) + len(B) + len(C) + (game.tick in {'a', 'b', 'c'})",
        "import enum",
        "Kind = enum.Enum('Kind', 'A B C D')",
        "class Foe:\n def __init__(self, n): self.n = n; self.kin = {self}",
        "A, B, C = set('abcdef'), set(Kind), {rule, Game, *map(Foe, range(9))}",
    ),
    "tables in a set's order": _rule(
        "len([*A, *B, *C, *D, *E, *Foe.F, *G, *rules.H, *H, *J(), *K.kinds, K.at])",
        "import rules",
        "from rules import H",
        "KINDS = frozenset('abcdefg')",
        "A = list(KINDS)",
        "B = {kind: 1 for kind in KINDS}",
        "C = {}",
        "for kind in KINDS | {'z'}: C[kind] = [1, 2]",
        "D = {'rare': tuple({'a', 'b', 'c', 'd'})}",
        "def build():\n rows = []\n for kind in KINDS: rows.append(kind)\n return rows",
        "E = build()",
        "class Foe: F = [*KINDS]",
        "G = dict.fromkeys(A)",
        "J = (lambda kinds: lambda: kinds)(list(KINDS))",
        "import time",
        "class Config:\n def __init__(self): self.kinds = [*KINDS]; self.at = time.time()",
        "K = Config()",
    )
    + "\n--- rules.py\nH = list(set('abcdefg'))",
    "values of the process": _rule(
        "len([PID, HERE, PATH, MARK, log, __name__, __file__, LOCK, ENV])",
        "import os, logging, pathlib, threading",
        "PID, MARK, log = os.getpid(), object(), logging.getLogger(__name__)",
        "HERE = os.path.dirname(__file__)",
        "PATH, LOCK, ENV = pathlib.Path(__file__), threading.Lock(), os.environ",
    ),
    "a time that no rule reads": "import time\n" + _game("loaded = time.time()"),
    "caches": _rule(
        "a(game.tick) + b(game.tick) + c(game.tick) + d(game.tick) + e(game.tick)",
        "import functools",
        "A, E = {}, {'rows': []}",
        "def a(n):\n if n not in A: A[n] = [n]\n return 1",
        "@functools.lru_cache\ndef b(n): return n",
        "def c(n, seen={}): return seen.setdefault(n, n)",
        "def memo():\n seen = {}\n def d(n): seen[n] = n; return n\n return d",
        "d = memo()",
        "def e(n):\n rows = E['rows']\n rows += [n]\n return n",
    ),
    "counters": _rule(
        "count(game)",
        "import collections, itertools, rules",
        "N, TABLE, IDS, SEEN = 0, None, itertools.count(), collections.Counter()",
        "def make():\n n = 0\n def bump():\n  nonlocal n\n  n += 1\n return bump",
        "bump = make()",
        "def count(game):\n global N, TABLE, LATE\n N += 1\n TABLE = TABLE or [1]\n LATE = 1\n"
        " SEEN[game.tick] += LATE\n rules.CALLS += 1\n bump()\n bump.last = N\n return next(IDS)",
    )
    + "\n--- rules.py\nCALLS = 0",
    "class-level state": _game(
        "made, log, seen, ticks = 0, [], {}, 0",
        "def on_create(self, options): type(self).made += 1; self.note(CALLS)",
        "def note(self, calls): calls.append(1)",
        "def on_tick(self):",
        " self.log.append([n for n in range(self.tick)]); self.bump(); Game.last = self.tick",
        " self.emit('gold', 'ada', 1)",
        "@classmethod",
        "def bump(cls): cls.ticks += 1; cls.seen[cls.ticks] = 1",
    )
    + "\nCALLS = []\n"
    + _room("paid, total = [], 0", *_SETTLE, " cls.paid.append(effect); cls.total += 1"),
    "objects that remember": _rule(
        "MEMO.get(game.tick) + MEMO.size + MEMO(1) + MEMO[2] + put(PUT, game.tick) + other(game)",
        "import collections, copy, enum, functools, heapq",
        "class Memo:",
        " def __init__(self): self.rows, self.hits, self.calls, self.reads = {}, 0, 0, 0",
        " def get(self, n): self.rows[n] = n; self.hit(); return n",
        " def hit(self): self.hits += 1",
        " def __call__(self, n): self.calls += 1; return n",
        " def __getitem__(self, n): self.reads += 1; return n",
        " @functools.cached_property\n def size(self): return 3",
        "MEMO, PUT, HEAP = Memo(), collections.UserDict(), []",
        "READ, ROWS = collections.defaultdict(int), collections.defaultdict(list)",
        "Bit = enum.Flag('Bit', 'A B C')",
        "def put(table, n): table[n] = n; return n",
        "def other(game):\n heapq.heappush(HEAP, game.tick)\n ROWS[game.tick].append(1)\n"
        " copy.deepcopy(MEMO), Bit.A | Bit.C, ~Bit.A\n return READ[game.tick]",
    ),
    "modules imported in play": "def rule(g):\n import colorsys, pack.rules\n return pack.rules.A"
    "\n--- pack/rules.py\nA = 1",
}
"""Each is the same in every process, before and after it is played."""

ODD = {
    "objects that raise": _rule(
        "A, B, K",
        "class Meta(type):\n def __getattr__(cls, name): raise SystemError(name)",
        "class K(metaclass=Meta):",
        " def __getattribute__(self, name): raise SystemError(name)",
        " def __repr__(self): raise SystemError\n def __eq__(self, other): raise SystemError",
        " def __bool__(self): raise SystemError\n def __hash__(self): return 1",
        "A, B = K(), {K(): [K()]}",
    ),
    "a mock": _rule("M.a.b(M)", "from unittest.mock import MagicMock", "M = MagicMock()"),
    "a circle": _rule("T", "T = []", "T.append({'t': T})"),
    "a deep table": _rule("T", "T = ()", "for _ in range(3000): T = (T, T)"),
    "a long chain of calls": "\n".join(f"def f{n}(): f{n + 1}()" for n in range(400))
    + "\nrule = f0",
    "a long function": "def rule(g):\n" + "\n".join(f" if g.a{n}: g.b += {n}" for n in range(400)),
    "names that are missing": _rule("nothing.at.all(rules.gone)", "import rules")
    + "\n--- rules.py\n",
    "imports that fail": "def rule(game):\n import absent.thing\n from ... import up\n import bad"
    "\n--- bad.py\nraise SystemExit",
    "an empty cell": "def make():\n def rule(game): return n\n return rule\n n = 1\nrule = make()",
    "an empty endless loop": "def rule(game):\n while True: pass",
    "odd values": _rule(
        "T", "T = ['\\ud800', float('nan'), 1j, ..., NotImplemented, iter([]), print]"
    ),
    "newer syntax": "async def rule(game):\n async with game as a:\n  async for b in a: yield b\n"
    " try:\n  match game:\n   case {'a': [x, *y]} | Game(x, y): del x, game[1:]\n"
    " except* ValueError as e: print(f'{e!r:>{y}}', *y, **e)",
}
