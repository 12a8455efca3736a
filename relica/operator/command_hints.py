"""The commands that the page offers for a fault, ready to paste in the server's folder."""

import shlex
import sys
from functools import cached_property
from pathlib import Path

from relica.store import Database


class CommandHints:
    """Spells them with the name under which the game's `server` can be imported."""

    def __init__(self, server: object, database: Database) -> None:
        self._server = server
        self._database = database

    def replay(self, room_id: str) -> str:
        return f"relica replay {room_id} {self._arguments} --fault"

    def rooms(self, verb: str, choice: str) -> str:
        return f"relica rooms {verb} {choice} {self._arguments}"

    @cached_property
    def _arguments(self) -> str:
        """The bundled games' server has no name, and needs none. A URL may hold a password."""
        server, db = self._server, self._database
        names = [
            f"{module_name}:{name}"
            for module_name, module in list(sys.modules.items())
            for name, value in list(getattr(module, "__dict__", {}).items())
            if value is server and module_name != "__main__"
        ]
        in_file = db.dialect == "sqlite"
        database = shlex.quote(str(Path(db.name).resolve())) if in_file else '"$RELICA_DB"'
        return " ".join([*names[:1], "--db", database])
