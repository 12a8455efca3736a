"""The relica command."""

import importlib
import pkgutil
import sys

import typer

from relica.cli import commands
from relica.errors import SetupError


def build_app(asked: str = "") -> typer.Typer:
    """The command line: all of it, or only the command that is asked for, which loads sooner."""
    app = typer.Typer(
        help="Game rooms that keep playing with the tab closed.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [asked] if asked in names else names:
        command = getattr(importlib.import_module(f"{commands.__name__}.{name}"), name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command()(command)
    return app


def main() -> None:
    try:
        build_app(*sys.argv[1:2])()
    except SetupError as error:
        sys.exit(f"relica: {error}")
