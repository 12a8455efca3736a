"""What every fork inherits: the imports and the reading of bytecode that take most of a start."""

import gc
from importlib import import_module

from relica.cli import build_app
from relica.games.bundled import bundled_server
from relica.server.purity import require_pure_games
from tests.support.inside import specs_of

build_app()
for name in ("pytest", "relica.server.process", "relica.store.postgres"):
    import_module(name)
require_pure_games(server := bundled_server())
FINGERPRINTS = [spec.fingerprint for spec in specs_of(server)]
gc.freeze()
