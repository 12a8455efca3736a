import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, games_of, load_server, with_database
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.durable.replay import Replay
    from relica.server import Server
    from relica.store import Database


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
            help="Show why the room was set aside, and raise it again.",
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
        _replay_durable(room_id, served, db, events, fault)


def _read(file: Path) -> bytes:
    from relica.rooms.lockstep.verify import MAX_BYTES

    try:
        with file.open("rb") as stream:
            return stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise SetupError(f"cannot read {file}: {error.strerror}") from error


def _verify_match(data: bytes | str, server: "Server", events: bool) -> None:
    from msgspec import json

    from relica import LockstepRoom, Room
    from relica.rooms.lockstep.verify import describe, read_recording, verify

    recording = read_recording(data)
    room_class, _ = server.definitions.get(recording.game, (Room, {}))
    if not issubclass(room_class, LockstepRoom):
        raise SetupError(f"no lockstep game here is {recording.game!r}; name your MODULE:SERVER")
    played = verify(recording, room_class.simulation, room_class.catalog)
    if events:
        sys.stdout.buffer.write(json.Encoder().encode_lines(played))
    print(describe(recording), file=sys.stderr if events else sys.stdout)


def _replay_durable(
    room_id: str, server: "Server", db: str | None, events: bool, fault: bool
) -> None:
    from relica.durable.replay import CannotReplay, Diverged, Replay, read_history
    from relica.durable.rules import Rulebook

    async def play(database: "Database") -> None:
        room, stretches = await read_history(database, room_id)
        (game,) = (game for game in games_of(server) if game.name == room.game)
        _print(await Replay.of(stretches[-1], Rulebook(database, game)), events)

    try:
        with_database(server, db, play)
    except (CannotReplay, Diverged) as error:
        raise SetupError(f"room {room_id} cannot be replayed: {error}") from error


def _print(replaying: "Replay", events: bool) -> None:
    import hashlib

    from msgspec import json

    start_tick, start_seq = replaying.simulation.tick, replaying.simulation.seq
    encoder, digest = json.Encoder(), hashlib.sha256()
    for lot in replaying.play(effects_only=False):
        lines = encoder.encode_lines(lot)
        digest.update(lines)
        if events:
            sys.stdout.buffer.write(lines)
    replaying.check_end()
    sim = replaying.simulation
    print(
        f"ticks {start_tick} to {sim.tick}, {sim.seq - start_seq} events, "
        f"SHA-256 {digest.hexdigest()}",
        file=sys.stderr if events else sys.stdout,
    )
