"""The relica command."""

import importlib
import pkgutil
import sys

import typer

from relica.cli import commands
from relica.errors import SetupError


def main() -> None:
    app = typer.Typer(
        help="Game rooms that keep playing with the tab closed.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    try:
        # Only the command that is asked for is loaded, so that a server starts sooner.
        for name in [name for name in sys.argv[1:2] if name in names] or names:
            command = getattr(importlib.import_module(f"{commands.__name__}.{name}"), name)
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name)
            else:
                app.command()(command)
        app()
    except SetupError as error:
        sys.exit(f"relica: {error}")
