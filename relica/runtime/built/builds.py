"""Where builds are kept, whether one is of today's source, and which are in use."""

import hashlib
import os
import sysconfig
from pathlib import Path

from relica.runtime.built.linking import Link
from relica.runtime.built.playing import Engine
from relica.runtime.built.translation.program import Program
from relica.runtime.fingerprint import fingerprint
from relica.runtime.inspection.compiled import compiled_rules
from relica.sim import Simulation

GUARDS = Path(__file__).with_name("guards.h")

_loaded: dict[Path, Engine] = {}
_in_use: dict[type, Engine] = {}


class NoBuild(Exception):
    """Why a game plays from its source."""


def is_compiled(game: type[Simulation]) -> bool:
    """Whether it is an extension by its own means."""
    return any(compiled_rules(base.__module__) for base in game.__mro__)


def folder() -> Path:
    return Path(os.environ.get("RELICA_BUILDS") or "__relica__").absolute()


def files_of(game: type[Simulation]) -> list[Path]:
    """Its builds, of any source and for any Python."""
    return sorted(folder().glob(f"{game.__module__}.{game.__name__}-*"))


def file_for(program: Program) -> Path:
    """The name tells what was compiled, under which rules, and for which Python and machine."""
    game = program.game
    tools = GUARDS.read_bytes() + GUARDS.with_name("compiler.py").read_bytes()  # Both edit the C.
    digest = hashlib.sha256(f"{fingerprint(game)} {program.text}".encode() + tools)
    suffix = sysconfig.get_config_var("EXT_SUFFIX")
    return folder() / f"{game.__module__}.{game.__name__}-{digest.hexdigest()[:16]}{suffix}"


def load_build(game: type[Simulation]) -> Engine:
    if not files_of(game):
        raise NoBuild("not built")
    try:
        program = Program(game)
    except Exception:  # `relica build` says why. The source must be served all the same.
        program = None
    if program is None or not (file := file_for(program)).exists():
        raise NoBuild("its build is out of date, or is for another Python")
    if file not in _loaded:
        try:
            _loaded[file] = Engine(Link(program, file))
        except Exception as error:
            raise NoBuild(f"its build cannot be loaded: {error}") from error
    if _loaded[file].game is not game:  # An extension is loaded once in a process.
        raise NoBuild("it was imported again after its build was loaded")
    return _loaded[file]


def use_build(game: type[Simulation]) -> None:
    """From now on, in this process. Raises `NoBuild`."""
    _in_use[game] = load_build(game)


def with_build(simulation: Simulation) -> Simulation:
    """The same object, whose ticks its game's build will play if one is in use."""
    engine = _in_use.get(type(simulation))
    return engine.adopt(simulation) if engine else simulation
