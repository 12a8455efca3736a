import importlib
import inspect
import os
from typing import Annotated, Any

import typer

from relica.cli.servers import Content, ServerName, load_server
from relica.errors import SetupError
from relica.settings import TABLE, Setting, resolve

_MAIN_FLAGS = ("host", "port", "db", "workers", "speed")


def serve(
    server: ServerName = None,
    content: Content = None,
    **flags: Any,
) -> None:
    """Serve rooms until SIGTERM or Ctrl-C. Each flag has a variable: RELICA_PORT for --port."""
    _require_extensions()
    from relica.server.process import run
    from relica.server.workers import supervise

    loaded = load_server(server, content)
    settings = resolve(loaded.settings, flags, os.environ)
    (run if settings.workers == 1 else supervise)(loaded, settings)


def _require_extensions() -> None:
    try:
        for name in ("sfc32", "delta", "schema.audience", "schema.records"):
            importlib.import_module(f"relica._core.{name}")
    except ImportError as error:
        raise SetupError(
            f"the compiled engine is missing ({error}); reinstall Relica, or run `make build`"
        ) from error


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
