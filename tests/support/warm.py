"""What every fork inherits: the imports and the reading of bytecode that take most of a start."""

import gc
from importlib import import_module

from typer.main import get_command

from relica.cli import build_app
from relica.games.bundled import bundled_server
from relica.server.simulations import require_pure_games
from tests.support.inside import specs_of

# Typer imports its validators when it first reads a value.
get_command(build_app()).commands["serve"].make_context("serve", ["--port", "0"])
for name in ("pytest", "relica.server.process", "relica.store.postgres"):
    import_module(name)
require_pure_games(server := bundled_server())
FINGERPRINTS = [spec.fingerprint for spec in specs_of(server)]
gc.freeze()
