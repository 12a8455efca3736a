"""A game whose tick runs one case: the places where compiled code could part from Python."""

import copy
import heapq
import math
import operator
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, StrEnum
from functools import cache, wraps
from typing import Any, ClassVar, NamedTuple

from relica.sim import TypedSimulation, exact

BIG = 1 << 62
EDGES = (0, 1, -1, 7, -7, 1 << 31, -(1 << 31), BIG - 1, BIG, -BIG, -BIG - 1, BIG * 4 + 1)
SETTINGS = {"bonus": 1}
speed = 1
EXACT, DOUBTFUL, FAULTY, ENDLESS = {}, {}, {}, {}


def case(table):
    def register(function):
        table[function.__name__] = function
        return function

    return register


class Mood(Enum):
    CALM = "calm"
    WILD = "wild"


class Rank(IntEnum):
    LOW = 1


class Metal(StrEnum):
    TIN = "tin"


class Wood(str, Enum):  # noqa: UP042
    OAK = "oak"


class Point(NamedTuple):
    x: int
    y: int


@dataclass(order=True)
class Item:
    weight: int
    tags: list[str] = field(default_factory=list)

    def worth(self) -> int:
        return self.weight

    @property
    def is_heavy(self) -> bool:
        return self.weight > 5


@dataclass(order=True)
class Gem(Item):
    carats: int = 2

    def worth(self) -> int:
        return super().worth() * self.carats


@dataclass(frozen=True)
class Rule:
    cost: int
    steps: list[int]


@dataclass(frozen=True)
class Found:
    who: str
    amount: int


@dataclass
class Packed:
    items: list[Item]
    mood: Mood


@dataclass(frozen=True)
class Content:
    rule: Rule
    table: dict[str, int]


@dataclass
class World:
    case: str = ""
    count: int = 0
    mood: Mood = Mood.CALM
    items: list[Item] = field(default_factory=list)
    anything: Any = None


class Counting(TypedSimulation):
    state: World
    STEP = 2

    def on_tick(self) -> None:
        self.state.count += self.STEP


class Noisy:
    def noise(self) -> str:
        return self.__hum()

    def __hum(self) -> str:
        return "hum"


class Odd(Noisy, Counting):
    catalog: Content
    effects = ("result",)
    events: ClassVar = {"found": Found, "packed": Packed}

    def on_tick(self) -> None:
        super().on_tick()
        if self.state.case:
            self.emit("result", repr(CASES[self.state.case](self)))

    def view(self):
        return {"world": (self.state.count,)}

    def do_wave(self, times):
        return "~" * times


RULES = {"cheap": Rule(1, [1]), "dear": Rule(9, [2])}
MAKERS = {"gem": lambda weight: Gem(weight), "is_gem": lambda item: isinstance(item, Gem)}


def doubled(function):
    @wraps(function)
    def wrapper(*arguments):
        return 2 * function(*arguments)

    return wrapper


@doubled
def weigh(item: Item) -> int:
    return item.worth()


@cache
def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def half(x: float) -> float:
    return x // 2


def same(n: int) -> int:
    return n


def first(pair: tuple[int, int]) -> tuple[int, int]:
    return pair


def rolls(game: Odd, sides: int = 6, *, kinds: tuple[int, ...] = (1, 2)) -> Iterator[int]:
    while True:
        yield game.dice.next_int(sides) + kinds[0]


def depth(n: int) -> int:
    return 0 if n == 0 else 1 + depth(n - 1)


# What compiled code plays by itself.


@dataclass(frozen=True)
class Cell:
    number: int


def _crowded(kind):
    """With an order that its items would not take again."""
    cells = {Cell(n) for n in range(200)}
    for n in range(200):
        if n % 20:
            cells.remove(Cell(n))
    return kind(cells)


CELLS, FROZEN_CELLS = _crowded(set), _crowded(frozenset)


@case(EXACT)
def order_of_sets(game: Odd) -> Any:
    looped = []
    for n in {24, 16, 8, 0, 32, -1, 1 << 6}:
        looped.append(n)
    kept = {40, 32, 24, 16, 8, 0, 7, 15}
    kept.add(48)
    pairs = [(a, b) for a in {16, 8} for b in {(8, 1), (0, 1), (3, 3), (5, 9), (2, 2)}]
    words = list({"a", "b", "c", "d", "e", "f", "g"})
    return looped, list(kept), pairs, words, list({8, 0}), list({True, 8, 16}), list({1, 8, 16})


@case(EXACT)
def order_of_sets_of_objects(game: Odd) -> Any:
    found = Cell(20) in CELLS, Cell(21) in CELLS, Cell(40) in FROZEN_CELLS
    return found, list(CELLS), list(FROZEN_CELLS), list(CELLS | {Cell(1)})


@case(EXACT)
def identity_that_is_kept(game: Odd) -> Any:
    small, big, item = game.tick, game.tick + 1000, Item(1)
    same, other = small, Item(1)
    return small is same, small is not big, item is other, item is not other, big is SETTINGS


@case(EXACT)
def integers(game: Odd) -> Any:
    sums = [(a + b, a - b, a * b, a & b, a ^ b, a < b, -a, abs(a)) for a in EDGES for b in EDGES]
    shares = [
        (a // b, a % b, divmod(a, b), exact.ceil_div(a, b)) for a in EDGES for b in EDGES if b
    ]
    return sums, shares, [(a << n, a >> n, a**n) for a in EDGES for n in (0, 1, 33, 64)]


@case(EXACT)
def floats(game: Odd) -> Any:
    odd = (1 << 53) + 1
    mixed = [
        half(3),
        half(3.0),
        max(0.5, 1),
        1.5 if odd < 0 else 2,
        round(2.5),
        math.sqrt(2),
        2**-1,
    ]
    return mixed, odd / 3, odd * 3 / 3, odd > float(odd), 0.1 * odd + 0.7, game.dice.next_float()


@case(EXACT)
def bools(game: Odd) -> Any:
    flag = game.tick > 0
    return flag + flag, int(flag), [flag, 2], f"{flag}", str(flag), flag & True, sum([flag, flag])


@case(EXACT)
def untyped(game):
    value = 1
    value = value / 2
    value = [value, "a"]
    return value * 2


@case(EXACT)
def classes(game: Odd) -> Any:
    game.state.items += [Item(7, ["a"])]
    items = [Gem(game.dice.next_int(9)), *game.state.items]
    twin = copy.deepcopy(items[0])
    heap = [Item(3), Item(1)]
    heapq.heapify(heap)
    facts = twin == items[0], twin is items[0], Item(7, ["a"]) in items, type(twin).__name__
    return facts, heap, replace(items[1], weight=1), [(weigh(i), i.is_heavy) for i in items]


class Bag:
    def __init__(self, size: int) -> None:
        self.size = size

    def __len__(self) -> int:
        return self.size

    def __add__(self, other: Any) -> Any:
        return Bag(self.size + other.size) if isinstance(other, Bag) else NotImplemented

    def __radd__(self, other: int) -> int:
        return other + self.size

    @classmethod
    def full(cls) -> "Bag":
        return cls(9)


@case(EXACT)
def operators(game: Odd) -> Any:
    bags: list[Bag | None] = [Bag(0), Bag.full() + Bag(1), None]
    item, gem = Item(1), Gem(1)
    others: list[object] = [gem, None, 1]
    equal = [item == gem, item != gem, item < Item(2), [item == each for each in others]]
    return ["some" if bag else "none" for bag in bags], not Bag(0), 1 + Bag(2), equal


@case(EXACT)
def text(game: Odd) -> Any:
    name, n, flag = "Zoë ", -7, game.tick > 0
    formats = f"{n:03d} {name!r} {n:x} {flag:d}", "%s %d %s" % (flag, flag, n), "{}".format(n)  # noqa
    return formats, name.strip().upper(), name[::-1], name * 2, name < "z", int("12"), ord(name[2])


@case(EXACT)
def collections(game: Odd) -> Any:
    items = [3, 1, 2]
    for item in items:
        if item == 3:
            items.append(4)
    items[0], items[1] = items[1], items[0]
    head, *rest = items
    later = [lambda: n for n in range(3)]  # noqa: B023
    pairs = [*zip(items, reversed(rest), strict=False), *enumerate(range(9, 0, -4), 1)]
    least = min(items, key=lambda each: -each), max(head, 1), min((1, 2), (1, 1))
    return items, [each() for each in later], pairs, least, items[-1:], 1 < head < 3 or "no"


@case(EXACT)
def matching(game: Odd) -> Any:
    game.state.mood = Mood.WILD if game.state.mood is Mood.CALM else Mood.CALM
    found = []
    for each in (Gem(1), Item(2), Point(3, 4), game.state.mood, [5, 6]):
        match each:
            case Gem(weight, carats=2) | Item(weight) | Point(weight):
                found.append(weight)
            case Mood.WILD:
                found.append(-1)
            case [_, *rest]:
                found += rest
    return found


@case(EXACT)
def tables(game: Odd) -> Any:
    rule = RULES["dear"]
    gem = MAKERS["gem"](rule.cost)
    known = {Rule(1, ()): 1}
    return gem.worth(), MAKERS["is_gem"](Gem(1)), fibonacci(30), known[Rule(1, ())], rule.steps


@case(EXACT)
def names_made_in_play(game: Odd) -> Any:
    return getattr(game, "do_" + "wave")(3), game.noise(), game.now_ms, game.room_id


@case(EXACT)
def laziness(game: Odd) -> Any:
    found = any(game.dice.chance(500) for _ in range(50))
    return found, next(n for n in rolls(game) if n > 4), game.dice.words()


@case(EXACT)
def order(game: Odd) -> Any:
    table = {game.dice.next_int(9): game.dice.next_int(9) for _ in range(4)}
    counts = [0, 0, 0]
    counts[game.dice.next_int(3)] += game.dice.next_int(100)
    index = 0
    for index in range(3):
        index += 5
    return table, counts, index, sorted({9, 1, 17}), [*{9, 1, 17 + index}]


def bump(game: Odd) -> int:
    game.state.count += 1
    return game.state.count


@case(EXACT)
def arguments_in_order(game: Odd) -> Any:
    gem = Gem(carats=bump(game), weight=bump(game))
    game.state.count += bump(game)
    total = game.state.count + bump(game) + game.state.count
    return gem, total, bump(game) < bump(game) < bump(game), {bump(game): bump(game)}


@case(EXACT)
def membership(game: Odd) -> Any:
    found = game.state.count + 1 in (bump(game), bump(game)), bump(game) not in [0, 1, bump(game)]
    return found, bump(game) in (0, 1, 2), game.state.count


@case(EXACT)
def walrus(game: Odd) -> Any:
    n = game.tick
    pair = n, (n := n + 1), n + (n := 10), same(n) * (n := 2)
    items = [n]
    return pair, [*items, *(items := [7])], max(n, n := 0)


@case(EXACT)
def rebinding_in_a_loop(game: Odd) -> Any:
    seen, limit, items, word, step = [], 3, [1, 2, 3], "abc", 1
    for n in range(0, limit, step):
        limit, step = 9, 2
        seen.append(n)
    for n in items:
        items = [7]
        seen.append(n)
    for letter in word:
        word = ""
        seen.append(ord(letter))
    for index, n in enumerate(items * 3):
        index += n
        seen.append(index)
    for n in reversed(seen):
        if n == 9:
            seen.pop()
    return seen


@case(EXACT)
def assignments(game: Odd) -> Any:
    items, index, a, b = [0, 1, 2], 0, 1, 2
    index, items[index] = 2, 9
    a, b = b, a + b
    a, (b, index) = b, (index, a)
    items[bump(game) % 3] = bump(game)
    one = other = [a]
    one.append(b)

    def grow() -> int:
        nonlocal a
        a += 1
        return a

    return items, index, other, a + grow() + a


@case(EXACT)
def zipping(game: Odd) -> Any:
    source = rolls(game)
    pairs = [(a, b) for a, b in zip(source, [1, 2], strict=False)]
    for a, b in zip(source, [1, 2]):  # noqa: B905
        pairs.append((a, b))
    return pairs, game.dice.words()


@case(EXACT)
def floats_among_integers(game: Odd) -> Any:
    n, items = game.tick, [1, 2]
    total: float = 0
    total += n * 0.5
    shares = sum(each / 2 for each in items), sum([0.5, n]), min(n, 0.5), max(n, 9.5), abs(-0.5)
    return total, shares, round(n * 0.55, 1), int(n * 1.5), n // 0.5, divmod(n, 0.5), [n, 0.5]


@case(EXACT)
def choices(game: Odd) -> Any:
    n, name = game.tick - 1, ""
    rows = {"a": (n > 0, n)}
    return n or None, name or n, n and name, rows.get("b", n > 0), rows, min([], default=None)


@case(EXACT)
def catching(game: Odd) -> Any:
    try:
        return game.catalog.table["absent"]
    except KeyError as error:
        return str(error)
    finally:
        game.state.count += 1


@case(EXACT)
def events(game: Odd) -> Any:
    held = [game.tick]
    game.emit("unpaid", game.dice.next_int(100), held)
    game.emit("secret", 1, to="ann")
    game.emit(Found("ann", game.dice.next_int(100)))
    game.emit(Packed([Item(1)], Mood.WILD))
    held.append(2)
    game.state.anything = game.catalog.rule.steps
    return game.seq


@case(EXACT)
def what_may_change(game: Odd) -> Any:
    return speed, SETTINGS["bonus"]


class Beast:
    legs: int = 4
    hunger = 1

    def feed(self) -> None:
        self.hunger += 1


class Hen(Beast):
    legs = 2
    hunger = 7


class Bantam(Hen):
    legs: int = 1


@case(EXACT)
def defaults_of_subclasses(game: Odd) -> Any:
    beasts: list[Beast] = [Beast(), Hen(), Bantam()]
    beasts[1].feed()
    return [(beast.legs, beast.hunger) for beast in beasts]


@case(EXACT)
def messages_of_errors(game: Odd) -> Any:
    cells, said = {(0, 0): 1}, []
    for n in range(2):
        try:
            said.append(str(cells[game.tick, 2] if n else [0].index(game.tick)))
        except (KeyError, ValueError) as error:
            said.append(repr(error))
    with suppress(KeyError):
        said.append(str(cells[1, 1]))
    return said


def greet(name: str) -> str:
    return f"hello {name}!"


@case(EXACT)
def other_text(game: Odd) -> Any:
    return ("ΟΔΟΣ" * game.tick).lower(), greet(Metal.TIN)


# What the source has to play instead.


@case(DOUBTFUL)
def identity_of_a_big_integer(game: Odd) -> Any:
    big = game.tick + 1000
    same = big
    return big is same


@case(DOUBTFUL)
def identity_asked_of_a_function(game: Odd) -> Any:
    big = game.tick + 1000
    return operator.is_(big, big), list(map(operator.is_not, [big], [big]))


def _passed_on(pair: tuple[int, int]) -> Any:
    return pair


@case(DOUBTFUL)
def identity_of_an_undeclared_tuple(game: Odd) -> Any:
    pairs: list[Any] = [(game.tick, 1)]
    pairs.append(_passed_on(pairs[0]))
    return pairs[0] is not pairs[1]


@case(DOUBTFUL)
def enum_printed_as_a_str(game: Odd) -> Any:
    return greet(Wood.OAK)


@case(DOUBTFUL)
def default_read_from_a_class(game: Odd) -> Any:
    kind: Any = Hen
    return kind.legs


@case(DOUBTFUL)
def message_of_an_unpacking(game: Odd) -> Any:
    items: Any = [1] * (game.tick + 2)
    try:
        _, _ = items
    except ValueError as error:
        return str(error)


@case(DOUBTFUL)
def attribute_swallowed_by_with(game: Odd) -> Any:
    item: Any = Item(1)
    with suppress(AttributeError):
        item.colour = "red"
        return "painted"
    return "swallowed"


@case(DOUBTFUL)
def attribute_swallowed_by_finally(game: Odd) -> Any:
    item: Any = Item(1)
    result = "swallowed"
    try:
        item.colour = "red"
        result = "painted"
    finally:
        if game.tick:
            return result  # noqa: B012
    return None


@case(DOUBTFUL)
def bool_for_int(game: Odd) -> Any:
    flag: Any = True
    return same(flag)


@case(DOUBTFUL)
def enum_for_int(game: Odd) -> Any:
    return same(Rank.LOW)


@case(DOUBTFUL)
def named_tuple_for_tuple(game: Odd) -> Any:
    return first(Point(1, 2))


@case(DOUBTFUL)
def wrong_annotation_in_the_third_tick(game: Odd) -> Any:
    text: Any = "many" if game.tick == 3 else game.dice.next_int(100)
    return same(text)


@case(DOUBTFUL)
def swallowed_check(game: Odd) -> Any:
    text: Any = "many"
    with suppress(BaseException):
        return same(text)
    return "swallowed"


@case(DOUBTFUL)
def swallowed_attribute(game: Odd) -> Any:
    item: Any = Item(1)
    try:
        item.colour = "red"
    except AttributeError:
        return "swallowed"
    return item.colour


# What is a fault, built or not.


@case(FAULTY)
def division(game: Odd) -> Any:
    return 1 // (3 - game.tick)


@case(FAULTY)
def keys_swapped_in_their_loop(game: Odd) -> Any:
    table = {1: 1, 2: 2}
    for key in table:
        if key < 5:
            table[key + 10] = table.pop(key)


def _firsts(items: list[int]) -> Iterator[int]:
    yield next(iter(items))


@case(FAULTY)
def generator_that_runs_dry(game: Odd) -> Any:
    return list(_firsts([]))


@case(FAULTY)
def recursion(game: Odd) -> Any:
    return depth(10_000_000)


@case(FAULTY)
def frozen(game: Odd) -> Any:
    rule: Any = game.catalog.rule
    rule.cost = 0


def _edit_of_the_catalog(game: Odd, which: int) -> None:
    steps, table = game.catalog.rule.steps, game.catalog.table
    match which:
        case 0:
            steps.append(1)
        case 1:
            steps[0] = 1
        case 2:
            steps.pop()
        case 3:
            steps.pop(0)
        case 4:
            steps.insert(0, 1)
        case 5:
            steps.extend([1])
        case 6:
            steps.remove(2)
        case 7:
            steps.sort()
        case 8:
            steps.reverse()
        case 9:
            steps.clear()
        case 10:
            steps += [1]
        case 11:
            steps *= 2
        case 12:
            del steps[0]
        case 13:
            table["a"] = 1
        case 14:
            table.update({"a": 1})
        case 15:
            table.setdefault("b", 1)
        case 16:
            table.clear()
        case _:
            table.pop("a")


EDITS = 18


@case(FAULTY)
def edit_of_the_catalog(game: Odd) -> Any:
    _edit_of_the_catalog(game, game.state.anything or 0)


# What never ends.


@case(ENDLESS)
def loop(game: Odd) -> Any:
    while game.tick == 3:
        pass


@case(ENDLESS)
def stubborn_loop(game: Odd) -> Any:
    while game.tick == 3:
        try:
            while True:
                game.state.count = 0
        except:  # noqa: E722
            game.state.count = 1


@case(ENDLESS)
def comprehension(game: Odd) -> Any:
    return game.tick == 3 and any(n < 0 for n in range(BIG // 2))


def _tree(n: int) -> int:
    return 1 if n == 0 else _tree(n - 1) + _tree(n - 1)


@case(ENDLESS)
def branching(game: Odd) -> Any:
    return _tree(60 if game.tick == 3 else 1)


CASES = EXACT | DOUBTFUL | FAULTY | ENDLESS
