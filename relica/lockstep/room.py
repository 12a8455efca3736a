"""The class that a lockstep game subclasses."""

import asyncio
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from time import perf_counter
from typing import Annotated, Any, ClassVar, final

from msgspec import Meta, Struct

from relica.lockstep.inputs import Allowance, portable
from relica.lockstep.referee import Referee
from relica.matches.room import MatchRoom
from relica.rooms.client import Client
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import log
from relica.rooms.messages import WILDCARD, message
from relica.rooms.payloads import checked, checked_payload
from relica.runtime.running import guarded
from relica.runtime.watchdog import watched_call
from relica.sim import TICKS_PER_SECOND, Command, Refused
from relica.sim.lockstep import Match
from relica.store import Database, StoreUnavailable
from relica.store.recordings import Recordings, load_recording

WAITING_SECONDS = 600
LINGER_SECONDS = 60
SAVE_RETRY_SECONDS = 5

Checksum = Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]


class NoSetup(Struct):
    """Keeps none of a client's options."""


class LockstepRoom(MatchRoom):
    """Names a `Simulation`, its number of players and their commands.

    Players are "0", "1" and so on. The simulation gets `join` for each at tick 0 and `leave` for
    one who is gone for good, and may refuse either. It ends the match by emitting `over`.
    """

    players: ClassVar[int] = 2
    """The match starts when this many are present."""

    setup: ClassVar[Any] = NoSetup
    """The type that validates the creator's options, which become the simulation's."""

    bot: ClassVar[Callable[[Any, str], Command | None] | None] = None
    """`bot(simulation, player)` is asked for a command after every tick. It must only read."""

    max_ticks: ClassVar[int] = 3600 * TICKS_PER_SECOND
    """The match is stopped at this tick, by default after an hour."""
    max_commands: ClassVar[int] = 5000
    """For each player in a match. More are refused."""
    max_commands_per_second: ClassVar[int] = 10
    """For each player. More are refused."""
    reconnection_seconds: ClassVar[float] = 30
    """How long a dropped player's seat is kept, while play goes on."""

    max_messages_per_second = 100

    def on_divergence(self, divergence: Mapping[str, Any]) -> None:
        """A client's checksum was wrong, and it has been sent the true state."""
        text = "player %(player)s diverged at tick %(tick)s in room %(room)s"
        log.warning(text, {**divergence, "room": self.room_id})

    @staticmethod
    async def recording(database: Database, room_id: str) -> str:
        """The text of a finished match's file. Raises `Refused("not_found")`."""
        text = await load_recording(database, room_id)
        if text is None:
            raise Refused("not_found", "no such match has ended, or it has been pruned")
        return text

    # Coming and going.

    @final
    def on_create(self, options: Any) -> None:
        self._seats: dict[Client, str] = {}
        self._bots: list[str] = []
        self._started = False
        self._ending: dict[str, Any] | None = None
        self._unsaved: str | None = None
        self._saving = asyncio.Lock()
        self._recordings: Recordings = self._equipment.extra
        self.max_clients = self.players
        self.private = options.get("private") is True
        given = {name: value for name, value in options.items() if name != "private"}
        try:
            setup = portable(checked(given, self.setup, "setup"))
            new_match = partial(Match, catalog=self._equipment.catalog(), make_runner=guarded)
            seed = secrets.randbits(32)
            self._match = watched_call(new_match, self.simulation, self.room_id, seed, setup)
        except Refused as refusal:
            raise MatchmakeError(400, f"{refusal.reason}: {refusal}") from refusal
        self._live_room.snapshot = lambda: self._match.simulation.snapshot_json()
        self._referee = Referee(self._match)
        self._waiting = self.clock.set_timeout(self.disconnect, WAITING_SECONDS * 1000)

    @final
    def on_join(self, client: Client, options: Any) -> None:
        self._admit()

    def _admit(self) -> None:
        if self._started:
            raise MatchmakeError(409, "started: the match began without you")
        if len(self.clients) == self.players:
            self._start()

    @final
    def on_drop(self, client: Client, code: int) -> None:
        if client in self._seats:
            self.allow_reconnection(client, self.reconnection_seconds)
            self.broadcast("away", self._away())
        elif self.private:  # A phone drops its socket while its owner sends the link.
            self.allow_reconnection(client, WAITING_SECONDS)

    @final
    def on_reconnect(self, client: Client) -> None:
        if client not in self._seats:
            self._admit()
            return
        self._sync(client)
        self.broadcast("away", self._away())
        if self._ending:
            client.send("over", self._ending)
            if self._unsaved is None:
                client.send("recorded")

    @final
    def on_leave(self, client: Client, code: int) -> None:
        player = self._seats.pop(client, None)
        if player is None or self._ending:
            return
        if self._seats:
            self._tell_game(Command("leave", player))
        else:
            self._cut_short("abandoned")

    @final
    def on_shutdown(self) -> None:
        if self._started and not self._ending:
            self._cut_short("shutdown")

    @final
    async def on_dispose(self) -> None:
        await self._save()
        if self._unsaved is not None:
            self._recordings.save_later(self.room_id, self._unsaved, int(self.clock.current_time))

    def _away(self) -> list[str]:
        return [player for client, player in self._seats.items() if client not in self.clients]

    @message("add_bots")
    def _add_bots(self, client: Client) -> None:
        if type(self).bot is None:
            raise Refused("no_bot", "this game has no bot")
        if self._started:
            raise Refused("started", "the match has begun")
        self._start()

    def _start(self) -> None:
        self.lock()
        self._waiting.clear()
        self._started = True
        players = [str(number) for number in range(self.players)]
        self._seats = dict(zip(self.clients, players, strict=False))
        self._bots = players[len(self._seats) :]
        limits = self.max_commands_per_second, self.max_commands
        self._allowances = {player: Allowance(*limits) for player in players}
        for player in players:
            self._tell_game(Command("join", player, {}))
        self._confirmed_commands = len(self._match.commands)
        for client in self._seats:
            self._sync(client)
        self._start_ticking(self._play, self._confirm)

    # Ordering commands.

    @message(WILDCARD)
    def _command(self, client: Client, name: str | int, payload: Any) -> int:
        if client not in self._seats or self._ending:
            raise Refused("not_playing", "the match has not started, or is over")
        self._order(Command(str(name), self._seats[client], payload))
        return self._match.simulation.tick

    def _order(self, command: Command) -> None:
        """The one way in, for people and bots alike."""
        payload = portable(checked_payload(self.commands, command.name, command.payload))
        allowance = self._allowances[command.player]
        allowance.check(self._match.simulation.tick)
        self._apply_command(command._replace(payload=payload))
        allowance.spend()

    def _apply_to_match(self, command: Command) -> None:
        self._match.apply(command)

    def _play(self, ticks: int, until: float) -> int:
        for played in range(1, ticks + 1):
            self._match.step()
            if self._match.decided or self._match.simulation.tick >= self.max_ticks:
                self._end("timeout")
                return played
            self._let_bots_act()
            if perf_counter() >= until:
                return played
        return ticks

    def _let_bots_act(self) -> None:
        bot = type(self).bot
        for player in self._bots:
            if bot and (command := watched_call(bot, self._match.simulation, player)):
                with suppress(Refused):
                    self._order(command._replace(player=player))

    def _confirm(self, exclude: Client | None = None) -> None:
        commands = self._match.commands[self._confirmed_commands :]
        self._confirmed_commands += len(commands)
        rows = [(row["tick"], row["player"], row["name"], row["payload"]) for row in commands]
        self.broadcast("turn", (self._match.simulation.tick, rows), exclude=exclude)

    # Keeping clients true.

    @message("checksum")
    def _check(self, client: Client, report: tuple[int, Checksum]) -> None:
        if client not in self._seats:
            raise Refused("not_playing", "the match has not started")
        if divergence := self._referee.judge(self._seats[client], *report):
            self.broadcast("diverged", divergence)
            self._sync(client)
            self.on_divergence(divergence)

    def _sync(self, client: Client) -> None:
        if self._confirmed_commands < len(self._match.commands):
            self._confirm(exclude=client)  # Its snapshot has them, so no later turn may.
        player = self._seats[client]
        self._referee.note_sync(player)
        seat = {"you": player, "bots": self._bots, "speed": self._equipment.speed}
        # As text, because JavaScript would reorder an object's numeric keys.
        state = self._match.simulation.snapshot_json().decode()
        client.send("sync", {**seat, "state": state})

    # Ending.

    def _cut_short(self, ending: str) -> None:
        # A match ends on a tick with no commands, so that the tick has one checksum.
        try:
            self._match.step()
        except Exception:
            self._end_in_error()
            raise
        self._end(ending)

    def _end(self, unless_decided: str) -> None:
        ending = self._record("played" if self._match.decided else unless_decided)
        self._referee.note_end()
        self._confirm()
        self.broadcast("over", ending)
        self.clock.set_timeout(self._save, 0)
        self.clock.set_timeout(self.disconnect, LINGER_SECONDS * 1000)

    def _end_in_error(self) -> None:
        if not self._ending:
            self._record("error")
        super()._end_in_error()

    def _record(self, ending: str) -> dict[str, Any]:
        match = self._match
        self._stop_ticking()
        divergences = self._referee.divergences
        self._unsaved = match.recording(self.room_name, ending, self._bots, divergences)
        self._ending = {"tick": match.simulation.tick, "ending": ending, "outcome": match.outcome}
        return self._ending

    async def _save(self) -> None:
        async with self._saving:
            if self._unsaved is None:
                return
            try:
                now_ms = int(self.clock.current_time)
                await self._recordings.save(self.room_id, self._unsaved, now_ms)
            except StoreUnavailable:
                self.clock.set_timeout(self._save, SAVE_RETRY_SECONDS * 1000)
            else:
                self._unsaved = None
                self.broadcast("recorded")
