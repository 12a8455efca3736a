"""A code object as a list of operations. `dis` gives the same, but takes four times as long."""

import dis
import sys
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any

JUMPS = frozenset(dis.opname[code] for code in dis.hasjrel if code < 256)
GOTOS = frozenset(("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"))
EXITS = frozenset(("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"))

_SYNONYMS = {
    "LOAD_FAST_BORROW": "LOAD_FAST",
    "LOAD_FAST_CHECK": "LOAD_FAST",
    "LOAD_SMALL_INT": "LOAD_CONST",
    **{name: name.replace("_FORWARD_", "_").replace("_BACKWARD_", "_") for name in JUMPS - GOTOS},
}
JUMPS |= {_SYNONYMS[name] for name in JUMPS - GOTOS}

_IDLE = ("NOP", "EXTENDED_ARG", "RESUME", "PRECALL", "NOT_TAKEN")
_CLASS_NOTES = ("__doc__", "__qualname__", "__firstlineno__")
_FLAG_BITS = {"LOAD_GLOBAL": 1, "LOAD_SUPER_ATTR": 2, "LOAD_ATTR": int(sys.version_info >= (3, 12))}

Operation = tuple[str, Any, int, int, int]
"""Name, argument, growth of the stack when it does not jump, line, and exception handler or -1.

A jump's argument, like the handler, is an index into the same list.
"""


def _kind_of_argument(opcode: int) -> str:
    name = dis.opname[opcode]
    if name in _IDLE:
        return "idle"
    if name.count("_FAST") == 2:
        return "two variables"
    if opcode in dis.hasjrel:
        return "backward" if "BACKWARD" in name or name == "END_ASYNC_FOR" else "forward"
    kinds = {"constant": dis.hasconst, "name": dis.hasname, "variable": dis.haslocal + dis.hasfree}
    return next((kind for kind, opcodes in kinds.items() if opcode in opcodes), "number")


_OPCODES = [
    (_SYNONYMS.get(name, name), _kind_of_argument(opcode), _FLAG_BITS.get(name, 0))
    for opcode, name in enumerate(dis.opname[:256])
]


@lru_cache(maxsize=4096)
def operations(code: CodeType) -> list[Operation]:
    """Without no-ops, and without a class's docstring and place in its file."""
    raw, names, constants = code.co_code, code.co_names, code.co_consts
    variables = (*dict.fromkeys(code.co_varnames + code.co_cellvars), *code.co_freevars)
    lines, handlers = _lines(code), _handlers(code)
    opcodes, numbers = raw[::2], raw[1::2]
    units = [unit for unit, opcode in enumerate(opcodes) if opcode]  # The rest is inline caches.
    rows: list[Operation] = []
    index_at, jumps = {}, []
    high = owed = 0
    argument: Any
    for unit, following in zip(units, [*units[1:], len(opcodes)], strict=True):
        opcode, number = opcodes[unit], numbers[unit] | high
        name, kind, flag_bits = _OPCODES[opcode]
        index_at[unit] = len(rows)
        if kind == "idle":
            high = number << 8 if name == "EXTENDED_ARG" else 0
            owed += _growth(opcode, number)
            continue
        growth, high, owed = owed + _growth(opcode, number), 0, 0
        if kind == "variable":
            argument = variables[number]
        elif kind == "number":
            argument = number if opcode >= dis.HAVE_ARGUMENT else None
        elif kind == "constant":
            argument = constants[number]
        elif kind == "name":
            argument = names[number >> flag_bits]
            if name == "STORE_NAME" and argument in _CLASS_NOTES and rows[-1][0] == "LOAD_CONST":
                rows.pop()
                continue
        elif kind == "two variables":
            for half, which in zip(name.split("_FAST"), divmod(number, 16), strict=False):
                name, growth = ("LOAD_FAST", 1) if "LOAD" in half else ("STORE_FAST", -1)
                rows.append((name, variables[which], growth, lines[unit], handlers[unit]))
            continue
        else:
            argument = following + (number if kind == "forward" else -number)
            jumps.append(len(rows))
        rows.append((name, argument, growth, lines[unit], handlers[unit]))
    for index in jumps:
        rows[index] = (rows[index][0], index_at[rows[index][1]], *rows[index][2:])
    if code.co_exceptiontable:
        rows = [(*row[:4], index_at.get(row[4], -1)) for row in rows]
    return rows


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions, classes and comprehensions written inside it."""
    yield code
    for constant in code.co_consts:
        if type(constant) is CodeType:
            yield from nested(constant)


def parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


@lru_cache(maxsize=4096)
def _growth(opcode: int, number: int) -> int:
    return dis.stack_effect(opcode, number if opcode >= dis.HAVE_ARGUMENT else None, jump=False)


def _lines(code: CodeType) -> list[int]:
    lines = [code.co_firstlineno] * (len(code.co_code) // 2)
    for start, end, line in code.co_lines():
        if line:
            lines[start // 2 : end // 2] = [line] * ((end - start) // 2)
    return lines


def _handlers(code: CodeType) -> list[int]:
    handlers = [-1] * (len(code.co_code) // 2)
    if code.co_exceptiontable:
        for start, end, target, *_ in vars(dis.Bytecode(code))["exception_entries"]:
            handlers[start // 2 : end // 2] = [target // 2] * ((end - start) // 2)
    return handlers
