"""`relica build`: compiles a game, proves the result on its samples, and only then keeps it."""

import itertools
from pathlib import Path
from tempfile import TemporaryDirectory

from relica.errors import SetupError
from relica.runtime.built import builds
from relica.runtime.built.linking import Link
from relica.runtime.built.playing import Engine
from relica.runtime.built.translation.program import Origin, Program
from relica.runtime.built.translation.sources import CannotBuild
from relica.runtime.place import shown_path
from relica.sim import Simulation
from relica.testing.determinism.builds import compare_build
from relica.testing.determinism.play import Fault, Run, Script


def build_game(game: type[Simulation], *, seeds: int = 3, level: int = 2) -> list[str]:
    """What there is to say of the new build. Raises `CannotBuild`, and then keeps nothing."""
    try:
        from relica.runtime.built.compiler import compile_program
    except ImportError as error:
        advice = "install the compiler, in your clone of Relica: pip install '.[build]'"
        raise SetupError(f"{error}; {advice}") from None
    _require_sample(game)
    program = Program(game)
    file = builds.file_for(program)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        (file.parent / ".gitignore").write_text("*\n")
        folder = TemporaryDirectory(dir=file.parent)
    except OSError as error:
        raise SetupError(f"cannot write to {file.parent}: {error.strerror}") from None
    with folder:
        made, slow = compile_program(program, Path(folder.name), level)
        _prove(program, made, seeds)
        for older in builds.files_of(game):
            older.unlink()
        made.replace(file)
    shown = shown_path(file)
    return [*_slow_lines(slow), f"Built {game.__name__}, which plays as its source does: {shown}"]


def _require_sample(game: type[Simulation]) -> None:
    """The build is proved on it, so find out before compiling that it cannot be."""
    try:
        Run(Script(game, 1))
    except Fault as fault:
        advice = f"a build is tried on {game.__name__}.sample, which must give what a room would"
        raise CannotBuild(f"{fault.finding}\n{advice}") from None


def _prove(program: Program, file: Path, seeds: int) -> None:
    try:
        engine = Engine(Link(program, file))
    except Exception as error:
        raise CannotBuild(f"the build does not load: {type(error).__name__}: {error}") from error
    if findings := compare_build(engine, seeds):
        raise CannotBuild("\n".join(map(str, findings)))


def _slow_lines(slow: list[Origin]) -> list[str]:
    lines = []
    for function, origins in itertools.groupby(slow, key=lambda origin: origin.function):
        first, *others = (origin.place for origin in origins)
        more = f" (and {', '.join(str(place.line) for place in others)})" if others else ""
        lines.append(f"slow  {first}{more}, in {function}")
    if lines:
        lines.append(
            "      These run at Python's speed: they use floats, libraries or untyped values."
        )
    return lines
