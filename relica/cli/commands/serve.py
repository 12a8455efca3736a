import importlib
import inspect
import os
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from relica import _core
from relica.cli.servers import Content, ServerName, load_server
from relica.errors import SetupError
from relica.settings import TABLE, Setting, Settings, resolve

if TYPE_CHECKING:
    from relica.server import Server

_MAIN_FLAGS = ("host", "port", "db", "workers", "speed", "latency", "jitter")


def serve(
    server: ServerName = None,
    content: Content = None,
    reload: Annotated[
        bool,
        typer.Option(
            "--reload",
            envvar="RELICA_RELOAD",
            help="Restart when one of the game's files is saved, for development.",
        ),
    ] = False,
    **flags: Any,
) -> None:
    """Serve rooms until SIGTERM or Ctrl-C. Each flag has a variable: RELICA_PORT for --port."""
    _require_extensions()

    def load() -> tuple["Server", Settings]:
        loaded = load_server(server, content)
        return loaded, resolve(loaded.settings, flags, os.environ)

    if reload:
        from relica.cli.work.reload import serve_reloading

        resolve(Settings(), flags, os.environ)  # No save could mend a wrong flag.
        serve_reloading(load, _run)
    else:
        _run(*load())


def _run(server: "Server", settings: Settings) -> None:
    from relica.server.process import run
    from relica.server.simulations import use_builds
    from relica.server.workers import supervise

    how_games_run = use_builds(server)

    def announce(url: str) -> None:
        print("\n".join(filter(None, [f"Relica is serving on {url}", how_games_run])), flush=True)

    (run if settings.workers == 1 else supervise)(server, settings, announce)


def _require_extensions() -> None:
    core = Path(_core.__file__).parent
    try:
        for source in core.rglob("*.pyx"):  # Some are imported only once a room needs them.
            name = ".".join((_core.__name__, *source.relative_to(core).with_suffix("").parts))
            if not find_spec(name):
                raise ModuleNotFoundError(f"No module named {name!r}")
        for name in ("dice", "maths", "delta", "schema.audience", "schema.records"):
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
