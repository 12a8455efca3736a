"""Draws the pages on settings, commands and the load tool from the code, when the site is built."""

import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from typer import Typer
from typer.main import get_command

from relica.cli import build_app
from relica.settings import TABLE

ROOT = Path(__file__).parents[1]


def define_env(env: Any) -> None:
    env.macro(settings)
    env.macro(commands)
    env.macro(load_tool)


def settings() -> str:
    """Each under a heading, which is what the site's search ranks first."""
    return "\n\n".join(
        f"### {each.name}\n\n{each.description}"
        + f" Default: `{each.default}`." * (each.default != "")
        + f" Set it with `{each.variable}`"
        + (f" or `{each.flag}`." if each.flag else "; it has no flag.")
        for each in TABLE
    )


def commands() -> str:
    return "\n\n".join(_sections("relica", get_command(build_app())))


def load_tool() -> str:
    sys.path.insert(0, str(ROOT))  # Neither tool is installed.
    return "\n\n".join(
        [
            "## Scenarios",
            *_script("load.__main__"),
            _method("load"),
            "## The cost curve",
            "Run it as `python -m load.curve`.",
            *_script("load.curve"),
            "## Beside Colyseus",
            _method("benchmarks.peer"),
            *_script("benchmarks.peer.__main__"),
        ]
    )


def _method(package: str) -> str:
    """A package's docstring, less its summary."""
    return str(import_module(package).__doc__).partition("\n")[2]


def _script(module: str) -> list[str]:
    app = Typer(add_completion=False)
    app.command()(import_module(module).main)
    command = get_command(app)
    return [str(command.help), *_sections(module, command)]


def _sections(name: str, command: Any) -> Iterator[str]:
    if hasattr(command, "commands"):
        for word, subcommand in sorted(command.commands.items()):
            yield f"#{'#' * len(name.split())} {name} {word}\n\n{subcommand.help}"
            yield from _sections(f"{name} {word}", subcommand)
        return
    parameters = command.params
    if name == "relica serve":
        yield "It also takes every [setting](settings.md)."
        parameters = [each for each in parameters if each.name not in {row.name for row in TABLE}]
    yield _table(("Argument", "Meaning"), map(_describe, parameters))


def _describe(parameter: Any) -> tuple[str, ...]:
    """Two cells, since a phone has no room for more."""
    word = parameter.opts[0]
    shown = word if word.startswith("-") else parameter.metavar or word.upper()
    default = str(parameter.default or "").removeprefix(f"{ROOT}/")  # The site is read elsewhere.
    sentences = (
        parameter.help,
        parameter.required and "Required.",
        default and f"Default: `{default}`.",
        parameter.envvar and f"Variable: `{parameter.envvar}`.",
    )
    return f"`{shown}`", " ".join(filter(None, sentences))


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
