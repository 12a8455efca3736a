"""Reads a recording and plays it again, holding it to every checksum and to its outcome."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import msgspec

from relica.errors import SetupError
from relica.sim import Command, Event, Refused, Simulation
from relica.sim.lockstep import CHECK_TICKS, FORMAT, VERSION, Match, canonical, digest
from relica.sim.runner import trusting_runner

MAX_BYTES = 64 << 20

Tick = Annotated[int, msgspec.Meta(ge=0)]


class Altered(SetupError):
    """A recording that does not play as it says."""

    def __init__(self, tick: int, problem: str) -> None:
        super().__init__(f"the recording differs from its replay at tick {tick}: {problem}")


class RecordedCommand(msgspec.Struct, forbid_unknown_fields=True):
    """One input, with the checksum of the state that it left."""

    tick: Tick
    player: str
    name: str
    payload: Any = None
    checksum: str = ""


class Recording(msgspec.Struct, forbid_unknown_fields=True):
    """The keys of a match's file: one JSON object of at most 64 MB, in any layout.

    - `format` is `"relica-recording"`, and `version` is 1.
    - `game` and `engine_version` must match the code that replays it.
    - The simulation is `create(room_id, rng.seed(seed), options)`. No person is named.
    - `ticks` is the last tick, and `outcome` is what `over` carried, or null.
    - `divergences` are the first 20 `diverged` messages.
    - Each of `commands` has `tick`, `player`, `name`, `payload` and the `checksum` just after it.
    - `checksums` are those of ticks 0, 20, 40 and so on.
    - `seal` is a checksum of the other keys, as ASCII JSON with sorted keys and no spaces.
    """

    format: str
    version: int
    game: str
    engine_version: int
    room_id: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_-]+\Z")]
    seed: int
    options: Any
    bots: list[str]
    ticks: Tick
    ending: Literal["played", "abandoned", "shutdown", "timeout", "error"]
    outcome: Any
    divergences: list[Any]
    commands: list[RecordedCommand]
    checksums: list[str]
    seal: str


def read_recording(data: bytes | str) -> Recording:
    if len(data) > MAX_BYTES:
        raise SetupError(f"this is not a recording: it is larger than {MAX_BYTES >> 20} MB")
    try:
        content = json.loads(data)
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise ValueError(f'it lacks "format": "{FORMAT}"')
        if isinstance(version := content.get("version"), int) and version != VERSION:
            raise SetupError(f"this release reads recordings of version {VERSION}, not {version}")
        return msgspec.convert(content, Recording)
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise SetupError(f"this is not a recording: {error}") from None


def verify(recording: Recording, game: type[Simulation], catalog_data: Any) -> list[Event]:
    """The match's events, or `Altered` at the first tick that can be shown to differ."""
    if recording.engine_version != game.engine_version:
        raise SetupError(
            f"the recording needs engine version {recording.engine_version} of {game.__name__}, "
            f"and this is version {game.engine_version}; replay it with the code that played it"
        )
    try:
        match = Match(
            game,
            recording.room_id,
            recording.seed,
            recording.options,
            catalog_data,
            make_runner=trusting_runner,
        )
    except Exception as error:
        raise Altered(0, f"its options start no match ({error!r})") from None
    if recording.checksums[:1] != match.checksums:
        raise Altered(0, "its seed, options and room id give another first state")
    events: list[Event] = []
    for command in recording.commands:
        events += _play_to(min(command.tick, recording.ticks), match, recording)
        events += _apply(command, match)
    events += _play_to(recording.ticks, match, recording)
    _compare_ends(match, recording)
    return events


def describe(recording: Recording) -> str:
    lines = [f"in play, a client diverged: {canonical(found)}" for found in recording.divergences]
    size = f"{recording.ticks} ticks and {len(recording.commands)} commands verified"
    ending = f"ending {recording.ending}, outcome {canonical(recording.outcome)}"
    return "\n".join([*lines, f"{recording.game} match {recording.room_id}: {size}; {ending}"])


def _play_to(tick: int, match: Match, recording: Recording) -> Iterator[Event]:
    """A missing checksum differs too, so a file's size bounds the ticks that it can cost."""
    simulation = match.simulation
    while simulation.tick < tick:
        yield from match.step()
        index, since_check = divmod(simulation.tick, CHECK_TICKS)
        if not since_check and recording.checksums[index : index + 1] != match.checksums[-1:]:
            last_equal = simulation.tick - CHECK_TICKS
            raise Altered(simulation.tick, f"the states were last equal at tick {last_equal}")


def _apply(command: RecordedCommand, match: Match) -> list[Event]:
    what = f"{command.name!r} from player {command.player!r}"
    if command.tick != match.simulation.tick:
        raise Altered(command.tick, f"{what} is out of order, or after the end")
    try:
        events = match.apply(Command(command.name, command.player, command.payload))
    except Refused as refusal:
        raise Altered(command.tick, f"{what} is refused ({refusal.reason})") from None
    except Exception as error:  # A room would have validated the payload.
        raise Altered(command.tick, f"{what} raises {error!r}") from None
    if match.commands[-1]["checksum"] != command.checksum:
        raise Altered(command.tick, f"the state after {what} is not the recorded one")
    return events


def _compare_ends(match: Match, recording: Recording) -> None:
    replayed, recorded = canonical(match.outcome), canonical(recording.outcome)
    if replayed != recorded:
        raise Altered(recording.ticks, f"the outcome is {replayed}, not {recorded}")
    content = msgspec.to_builtins(recording)
    del content["seal"]
    if digest(canonical(content).encode()) != recording.seal:
        raise Altered(recording.ticks, "it plays alike, but its seal shows that it was edited")
