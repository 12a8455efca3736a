"""Has mypyc turn a twin module into C, and the C compiler that into an extension."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import chdir, redirect_stdout
from itertools import chain
from pathlib import Path

from mypy.errors import CompileError
from mypyc.build import get_mypy_config, include_dir
from mypyc.codegen.emitmodule import compile_modules_to_c, parse_and_typecheck
from mypyc.errors import Errors
from mypyc.ir.func_ir import FuncIR
from mypyc.ir.ops import (
    Assign,
    Box,
    Call,
    CallC,
    Extend,
    MethodCall,
    Op,
    Return,
    SetAttr,
    TupleSet,
)
from mypyc.ir.rtypes import (
    RTuple,
    is_bool_or_bit_rprimitive,
    is_float_rprimitive,
)
from mypyc.options import CompilerOptions

from relica.errors import SetupError
from relica.runtime.built.builds import GUARDS
from relica.runtime.built.tracebacks import MODULE
from relica.runtime.built.translation.functions import LAZY_GENERATOR
from relica.runtime.built.translation.program import Origin, Program, plain_names
from relica.runtime.built.translation.sources import CannotBuild

# Compiled code checks these as it runs, and the twin module's types are coarser than the game's.
_CHECKED_IN_PLAY = (
    *("arg-type", "assignment", "call-overload", "dict-item", "func-returns-value", "index"),
    *("list-item", "override", "return", "return-value", "type-var", "union-attr", "var-annotated"),
    *("empty-body", "used-before-def"),
)
_MESSAGE = re.compile(rf"^{MODULE}\.py:(\d+): (?!note)(?:error: |warning: )?(.*)", re.MULTILINE)
_KEEPS_A_VALUE = (Assign, Box, Call, MethodCall, Return, SetAttr, TupleSet)
_COUNTS = re.compile(r"CPyTagged_(?!Str|AsciiBytes)|CPy(List|Str|Sequence|Bytes)")
_BOOL_AS_INT = "compiled, this bool would turn into an int; write int(...), or declare a bool"
_AT_PYTHONS_SPEED = re.compile(
    r"PyNumber_(?!Long)|PyObject_(RichCompare|Vectorcall|Call|GetItem|SetItem|SetAttr)"
    r"|CPyObject_GetAttr"
)
_EDITS = (
    (r'(?=#include "__native\.h")', f'#include "{GUARDS.name}"\n'),
    (r"(char CPyDef__(begin|pulse|doubt)\(void\) \{\n)    return 1;", r"\1    return relica_\2();"),
    (r"(CPyDef__set_like\(.* \*(\w+), .* \*(\w+)\) \{\n)", r"\1return relica_set_like(\2, \3);"),
    # Unboxing would make an int of a bool or an enum, and a bare tuple of a named one.
    (r"likely\(PyLong_Check\(", "likely(PyLong_CheckExact("),
    (r"PyTuple_Check(?=\([^&\n]*\) && PyTuple_GET_SIZE)", "PyTuple_CheckExact"),
)


def compile_program(program: Program, folder: Path, level: int) -> tuple[Path, list[Origin]]:
    """The extension, which is made in `folder`, and the game's lines that stay slow in it."""
    command = _c_compiler()
    files, functions = _to_c(program, folder)
    frozen = {twin.name for twin in program.distinct_twins() if twin.is_frozen}
    _refuse(program, [each for one in functions for each in _changes_of_meaning(one, frozen)])
    for name, text in files:
        (folder / name).write_text(_guarded(text) if name.endswith(".c") else text, "utf-8")
    output = folder / "twin.so"
    includes = (include_dir(), GUARDS.parent, sysconfig.get_path("include"))
    command += [f"-O{level}", "-w", "-fPIC", "-DNDEBUG", "-fwrapv", "-fvisibility=hidden"]
    command += ["-fwhole-program", "-fno-plt", "-fno-strict-aliasing"]
    command += [*(f"-I{each}" for each in includes), str(folder / "__native.c"), "-o", str(output)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise CannotBuild(f"the C compiler failed:\n{done.stderr[-2000:]}")
    lines, written = {op.line for op in chain(*map(_ops, functions)) if _is_slow(op)}, program.lines
    slow = (program.origin(n) for n in lines if not written[n - 1][0].lstrip().startswith("raise "))
    return output, sorted({each for each in slow if each and each.function and not each.is_relicas})


def _c_compiler() -> list[str]:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    if not shutil.which(compiler[0]):
        raise SetupError(f"building needs a C compiler, and there is no {compiler[0]}; install gcc")
    if not Path(sysconfig.get_path("include"), "Python.h").exists():
        raise SetupError("building needs Python's C headers; install python3-dev")
    is_apple = sysconfig.get_platform().startswith("macosx")
    return [*compiler, *(("-bundle", "-undefined", "dynamic_lookup") if is_apple else ["-shared"])]


def _to_c(program: Program, folder: Path) -> tuple[list[tuple[str, str]], list[FuncIR]]:
    (folder / f"{MODULE}.py").write_text(program.text, "utf-8")
    flags = ["--config-file=", "--hide-error-codes", "--no-pretty", "--allow-redefinition"]
    flags += [f"--disable-error-code={code}" for code in _CHECKED_IN_PLAY]
    settings, printed = CompilerOptions(), io.StringIO()
    try:
        with chdir(folder), redirect_stdout(printed):
            sources, _, options = get_mypy_config([*flags, f"{MODULE}.py"], None, settings, None)
            checked = parse_and_typecheck(sources, options, settings, [(sources, None)])
            _refuse(program, _MESSAGE.findall("\n".join(checked.errors)))
            errors = Errors(options)
            modules, texts, _ = compile_modules_to_c(checked, settings, errors, [(sources, None)])
    except (CompileError, SystemExit) as error:  # The second is how mypyc gives up.
        said = "\n".join(getattr(error, "messages", ())) or printed.getvalue()
        _refuse(program, _MESSAGE.findall(said))
        raise CannotBuild(f"mypyc failed:\n{said}") from None
    _refuse(program, _MESSAGE.findall("\n".join(errors.new_messages())))
    return texts[0], modules[MODULE].functions


def _guarded(text: str) -> str:
    for pattern, replacement in _EDITS:
        text, count = re.subn(pattern, replacement, text)
        if not count and "PyTuple" not in pattern:
            raise CannotBuild("this version of mypy writes C that Relica does not know")
    return text


def _changes_of_meaning(function: FuncIR, frozen: set[str]) -> Iterator[tuple[int, str]]:
    is_init = function.name == "__init__" and function.class_name in frozen
    for op in _ops(function):
        if isinstance(op, SetAttr) and op.class_type.class_ir.name in frozen and not is_init:
            yield op.line, f"this assigns to a {op.class_type.class_ir.name}, which is frozen"
        if is_float_rprimitive(op.type):
            yield op.line, "this float would not be exact if compiled; pass it through float()"
        if _asks_which_tuple(op):
            yield op.line, "compiled, a tuple is copied as it is passed on; compare it with =="
        if _keeps_a_bool_as_an_int(op):
            yield op.line if op.line > 0 else function.line, _BOOL_AS_INT


def _asks_which_tuple(op: Op) -> bool:
    if not isinstance(op, Call) or op.fn.name not in ("_is", "_is_not"):
        return False
    return any(isinstance(each, Box) and isinstance(each.src.type, RTuple) for each in op.args)


def _keeps_a_bool_as_an_int(op: Op) -> bool:
    """Counting with one is the same either way."""
    widened = [
        isinstance(each, Extend) and is_bool_or_bit_rprimitive(each.src.type)
        for each in op.sources()
    ]
    if not any(widened) or not isinstance(op, CallC):
        return any(widened) and isinstance(op, _KEEPS_A_VALUE)
    if op.function_name in ("CPyTagged_And", "CPyTagged_Or", "CPyTagged_Xor"):
        return all(widened)
    return not _COUNTS.match(op.function_name)


def _is_slow(op: Op) -> bool:
    return isinstance(op, CallC) and bool(_AT_PYTHONS_SPEED.match(op.function_name))


def _ops(function: FuncIR) -> Iterator[Op]:
    return (op for block in function.blocks for op in block.ops)


def _refuse(program: Program, problems: list[tuple[int, str]]) -> None:
    lines = []
    for line, problem in problems:
        origin = program.origin(int(line))
        text = LAZY_GENERATOR if "generator comprehension" in problem else plain_names(problem)
        lines.append(f"{origin.place if origin else f'{MODULE}.py:{line}'}: {text}")
    if lines:
        raise CannotBuild("\n".join(dict.fromkeys(lines)))
