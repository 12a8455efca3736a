import importlib
import inspect
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relica.cli.loading import load_object
from relica.errors import SetupError
from relica.settings import TABLE, Setting, resolve

if TYPE_CHECKING:
    from relica.server import Server

_MAIN_FLAGS = ("host", "port", "db", "speed")


def serve(
    server: Annotated[
        str | None,
        typer.Argument(metavar="[MODULE:SERVER]", help="Your Server. Default: the bundled games."),
    ] = None,
    content: Annotated[
        Path | None,
        typer.Option(envvar="RELICA_CONTENT", help="A folder of content for the bundled games."),
    ] = None,
    **flags: Any,
) -> None:
    """Serve rooms until SIGTERM or Ctrl-C. Each flag has a variable: RELICA_PORT for --port."""
    _require_extensions()
    from relica.server.process import run

    loaded = _load(server, content)
    run(loaded, resolve(loaded.settings, flags, os.environ))


def _require_extensions() -> None:
    try:
        importlib.import_module("relica._core.sfc32")
        importlib.import_module("relica._core.delta")
    except ImportError as error:
        raise SetupError(
            f"the compiled engine is missing ({error}); reinstall Relica, or run `make build`"
        ) from error


def _load(spec: str | None, content: Path | None) -> "Server":
    from relica.server import Server

    if spec is None:
        from relica.games.bundled import bundled_server

        return bundled_server(content)
    if content is not None:
        raise SetupError(f"--content is for the bundled games, not for {spec}")
    server = load_object(spec)
    if not isinstance(server, Server):
        raise SetupError(f"{spec} is a {type(server).__name__}, not a relica.Server")
    return server


def _parameter(setting: Setting) -> inspect.Parameter:
    panel = "Limits" if setting.name.startswith("max_") else "Tuning"
    option = typer.Option(
        help=setting.description,
        show_default=str(setting.default),
        rich_help_panel=None if setting.name in _MAIN_FLAGS else panel,
    )
    return inspect.Parameter(
        setting.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[setting.kind | None, option],
    )


# Typer reads a command's flags from its signature, so `**flags` is spelled out there.
_parameters = [
    *list(inspect.signature(serve).parameters.values())[:-1],
    *(_parameter(setting) for setting in TABLE if setting.flag),
]
serve.__signature__ = inspect.Signature(_parameters)  # type: ignore[attr-defined]
serve.__annotations__ = {parameter.name: parameter.annotation for parameter in _parameters}
