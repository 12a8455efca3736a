"""What a code object does, apart from how its source was laid out.

The compiler keeps no-ops for line numbers, takes some shortcuts only within one line, and copies
short endings. So code is compared as a graph of operations, with those choices undone.
"""

import hashlib
import inspect
from functools import lru_cache
from itertools import islice
from types import CodeType
from typing import Any

from relica.runtime.inspection.bytecode import (
    EXITS,
    GOTOS,
    JUMPS,
    Operation,
    operations,
    parameters,
)

_SIGNATURE_FLAGS = (
    inspect.CO_VARARGS
    | inspect.CO_VARKEYWORDS
    | inspect.CO_GENERATOR
    | inspect.CO_COROUTINE
    | inspect.CO_ASYNC_GENERATOR
)
_OPPOSITES = {"POP_JUMP_IF_TRUE": "POP_JUMP_IF_FALSE", "POP_JUMP_IF_NOT_NONE": "POP_JUMP_IF_NONE"}
_NOWHERE = -1

_Node = tuple[str, int, int, int]
"""An operation, and where control goes next, where it jumps and where an exception goes."""


@lru_cache(maxsize=4096)
def outline(code: CodeType) -> str:
    """The same digest for the same code, whatever its comments, docstrings, layout and file."""
    nodes, queue = _graph(_without_swaps(operations(code)))
    places = {number: place for place, number in enumerate(queue)}
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    lines = [f"{counts} {code.co_flags & _SIGNATURE_FLAGS} {parameters(code)}"]
    for number in queue:
        text, *ways = nodes[number]
        for way in ways:
            if way >= 0 and way not in places:
                places[way] = len(queue)
                queue.append(way)
            text += " " if way == _NOWHERE else f" {places.get(way, way)}"
        lines.append(text)
    return hashlib.sha256("\n".join(lines).encode(errors="backslashreplace")).hexdigest()


def _graph(steps: list[Operation]) -> tuple[list[_Node], list[int]]:
    """The nodes, and those at which the code and each of its loops begin."""
    landings = _landings(steps)
    real = [
        (at, *_shortened(steps, landings, at)) if step[0] in JUMPS else (at, *step[:2])
        for at, step in enumerate(steps)
        if step[0] not in GOTOS
    ]
    exits = [
        (
            _NOWHERE if name in EXITS else landings[at + 1],
            landings[argument] if name in JUMPS else _NOWHERE,
            landings[steps[at][4]],
        )
        for at, name, argument in real
    ]
    pairs = list(zip(real, exits, strict=True))
    loops = sorted({to for step, ways in pairs for to in ways if 0 <= to <= step[0]})
    # Working backwards gives equal endings one number. A loop goes by its rank, below zero.
    number_at = {_NOWHERE: _NOWHERE} | {at: -2 - rank for rank, at in enumerate(loops)}
    numbers: dict[_Node, int] = {}
    heads = {}
    for (at, name, argument), (onward, jump, handler) in reversed(pairs):
        if name in _OPPOSITES:
            name, onward, jump = _OPPOSITES[name], jump, onward
        text = name if name in JUMPS else f"{name} {_constant(argument)}"
        node = text, number_at[onward], number_at[jump], number_at[handler]
        heads[at] = numbers.setdefault(node, len(numbers))
        number_at.setdefault(at, heads[at])
    return list(numbers), [heads[at] for at in (landings[0], *loops) if at != _NOWHERE]


def _without_swaps(original: list[Operation]) -> list[Operation]:
    """To swap two values and store them is to store them the other way round."""
    swaps = [at for at, step in enumerate(original) if step[0] == "SWAP"]
    if not swaps:
        return original
    steps, targets = list(original), {step[1] for step in original if step[0] in JUMPS}
    gone: set[int] = set()
    for at in reversed(swaps):
        after = (index for index in range(at + 1, len(steps)) if index not in gone)
        stores = list(islice(after, steps[at][1]))
        names = [steps[index][1] for index in stores if steps[index][0] == "STORE_FAST"]
        if (
            all(steps[index][0] in ("STORE_FAST", "POP_TOP") for index in stores)
            and targets.isdisjoint(range(at + 1, stores[-1] + 1))
            and len(set(names)) == len(names)
        ):
            steps[stores[0]], steps[stores[-1]] = steps[stores[-1]], steps[stores[0]]
            steps[at] = ("JUMP_FORWARD", at + 1, *steps[at][2:])
            gone.add(at)
    return steps


def _landings(steps: list[Operation]) -> list[int]:
    """For each index, the first operation from there on that is not a plain jump."""
    landings = [*range(len(steps)), _NOWHERE]
    for start in [at for at, step in enumerate(steps) if step[0] in GOTOS]:
        at, passed = start, set()
        while at not in passed and steps[at][0] in GOTOS:
            passed.add(at)
            at = steps[at][1]
        landings[start] = _NOWHERE if at in passed else at
    return landings


def _shortened(steps: list[Operation], landings: list[int], at: int) -> tuple[str, int]:
    """In `a and b or c`, a false `a` need not be tested twice."""
    name, target = steps[at][:2]
    while name.endswith("_OR_POP"):
        then, onward = steps[landings[target]][:2]
        popping = f"POP_JUMP_IF_{'TRUE' if 'TRUE' in name else 'FALSE'}"
        if then in (name, popping):
            name, target = then, onward
        elif then.endswith(("_OR_POP", "IF_TRUE", "IF_FALSE")):
            name, target = popping, landings[target] + 1
        else:
            break
    return name, target


def _constant(value: Any) -> str:
    kind = type(value)
    if kind is CodeType:
        return outline(value)
    if kind is tuple:
        return f"({','.join(map(_constant, value))})"
    if kind is frozenset:
        return f"{{{','.join(sorted(map(_constant, value)))}}}"
    return hex(value) if kind is int else repr(value)
