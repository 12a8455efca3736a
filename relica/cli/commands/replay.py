import sys
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, load_games, with_database
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.durable.replay import Replay
    from relica.store import Database


def replay(
    room_id: str,
    server: ServerName = None,
    db: Db = "relica.db",
    events: Annotated[bool, typer.Option("--events", help="One JSON event a line.")] = False,
    fault: Annotated[
        bool, typer.Option("--fault", help="Show why the room was set aside, and raise it again.")
    ] = False,
) -> None:
    """Play a room again from its first snapshot and its journal, up to its last commit."""
    from relica.durable.replay import CannotReplay, Diverged, Replay, read_history
    from relica.durable.reproduction import Reproduction
    from relica.durable.rules import Shelf

    games = load_games(server)

    async def play(database: "Database") -> None:
        room, journal = await read_history(database, room_id)
        shelf = Shelf(database, games)
        if fault:
            reproduction = await Reproduction.of(room, journal, shelf)
            print(f"Set aside at tick {reproduction.tick} for:\n{reproduction.error}", flush=True)
            reproduction.play()
            print("Playing those ticks again raises nothing now.")
        else:
            _print(await Replay.of(room, journal, shelf), events)

    try:
        with_database(db, play)
    except (CannotReplay, Diverged) as error:
        raise SetupError(f"room {room_id} cannot be replayed: {error}") from error


def _print(replaying: "Replay", events: bool) -> None:
    import hashlib

    from msgspec import json

    encoder, digest = json.Encoder(), hashlib.sha256()
    for lot in replaying.play(effects_only=False):
        lines = encoder.encode_lines(lot)
        digest.update(lines)
        if events:
            sys.stdout.buffer.write(lines)
    sim = replaying.sim
    print(
        f"ticks {replaying.start_tick} to {sim.tick}, {sim.seq - replaying.start_seq} events, "
        f"SHA-256 {digest.hexdigest()}",
        file=sys.stderr if events else sys.stdout,
    )
