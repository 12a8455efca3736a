import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, guarding, load_server, with_database
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.server import Server


def replay(
    room_id: Annotated[str, typer.Argument(metavar="ROOM_ID|FILE")],
    server: ServerName = None,
    db: Db = None,
    events: Annotated[
        bool, typer.Option("--events", envvar="RELICA_EVENTS", help="One JSON event a line.")
    ] = False,
    fault: Annotated[
        bool,
        typer.Option(
            "--fault",
            envvar="RELICA_FAULT",
            help="Show why the room is paused, or was when it ended, and raise it again.",
        ),
    ] = False,
) -> None:
    """Play a durable room again up to its last commit, or verify a lockstep match's recording."""
    from relica.store.recordings import load_recording

    served = load_server(server)
    if "." in room_id or "/" in room_id or Path(room_id).is_file():  # No room's id has either.
        _verify_match(_read(Path(room_id)), served, events)
    elif recording := with_database(served, db, lambda database: load_recording(database, room_id)):
        _verify_match(recording, served, events)
    else:
        from relica.cli.work.replay import replay_room

        raise typer.Exit(replay_room(room_id, served, db, events=events, fault=fault))


def _read(file: Path) -> bytes:
    from relica.lockstep.verify import MAX_BYTES

    try:
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise SetupError(f"cannot read {file}: {error.strerror}") from error


def _verify_match(data: bytes | str, server: "Server", events: bool) -> None:
    from msgspec import json

    from relica import LockstepRoom
    from relica.lockstep.verify import describe, read_recording, verify

    recording = read_recording(data)
    definition = server.definitions.get(recording.game)
    if definition is None or not issubclass(room_class := definition.room_class, LockstepRoom):
        raise SetupError(f"no lockstep game here is {recording.game!r}; name your MODULE:SERVER")
    with guarding(server):
        played = verify(recording, room_class.simulation, room_class.catalog)
    if events:
        sys.stdout.buffer.write(json.Encoder().encode_lines(played))
    print(describe(recording), file=sys.stderr if events else sys.stdout)
