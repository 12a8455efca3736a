"""Sends a room's events and frames to those who watch it, and tells them when it is held up."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

from relica.durable.faults import fault_id
from relica.durable.phases import Ending, Phase
from relica.durable.progress import Progress
from relica.durable.scheduler import Scheduler
from relica.durable.state import RoomState
from relica.durable.surroundings import Surroundings
from relica.protocol.codes import CloseCode, ErrorCode
from relica.protocol.frames import data_frame
from relica.rooms.client import Client
from relica.rooms.error_feed import Sighting
from relica.rooms.room import Room, live_room_of
from relica.rooms.showing import Post, Screen, events_post, send
from relica.rooms.transport import Packet
from relica.runtime.watchdog import TookTooLong
from relica.sim import FOREVER, TICKS_PER_SECOND, Event
from relica.sim.framing import FRAME_MS
from relica.sim.simulation import has_private_rows

logger = logging.getLogger("relica.durable")

KEYFRAME_SECONDS = 10

_FRAME_SECONDS = FRAME_MS / 1000
_STATUS_SECONDS = 1
_PLAYING: dict[str, Any] = {"state": "playing"}
_PAUSED = {"state": "paused"}
_CLOSE_CODES = {Ending.FINISHED: CloseCode.CONSENTED, Ending.MOVED: CloseCode.MAY_TRY_RECONNECT}

_faults_logged: set[str] = set()


class Feed:
    """One room's viewer. Whatever fails here troubles the watchers, and never the room."""

    def __init__(
        self,
        room: Room,
        scheduler: Scheduler,
        surroundings: Surroundings,
        state: RoomState,
        on_seats_change: Callable[[], None],
    ) -> None:
        self.is_live = False
        self._room = room
        self._scheduler = scheduler
        self._errors = surroundings.errors
        self._monotonic = surroundings.clock.monotonic
        self._state = state
        self._on_seats_change = on_seats_change
        self._players = state.players
        self._audience: dict[Client, str | None] = {}
        self._screen = Screen()
        self._has_frame = self._is_failing = False
        self._live_from_tick = state.tick_at(self._scheduler.now())
        self._shown_seq = 0
        self._next_frame_at = 0.0
        self._status = _PLAYING
        self._next_status_at: float | None = None
        room.clock.set_interval(self._ask_for_keyframe, KEYFRAME_SECONDS * 1000)
        self._scheduler.set_viewer(state, self)

    @property
    def players(self) -> tuple[str, ...]:
        return self._state.players

    @property
    def watchers(self) -> int:
        return len(self._room.clients)

    def add(self, client: Client) -> None:
        """A client hears no event before its first keyframe."""
        self._scheduler.sync(self._state)
        is_confirming = self._state.phase is Phase.CONFIRMING
        if not self.is_live and self._status is _PLAYING and not is_confirming:
            self._announce(_catching_up(self._state.ticks_behind(self._scheduler.now())))
        self._audience[client] = player = client.auth or None
        if len(self._audience) > 2 * len(self._room.clients):
            self._forget_leavers()
        if self._status is not _PLAYING:
            client.deliver(Packet(data_frame("status", self._status)))
        if self._has_frame:
            client.deliver(self._keyframe(player))
        if self._is_failing:
            _tell_of_failure(client)

    def _keyframe(self, player: str | None) -> Packet:
        state = self._state
        progress = state.progress if player in state.players else None
        if progress and has_private_rows(type(progress.simulation)):
            self._scheduler.show_soon(state)
        # What a command has done is not shown until it is committed.
        may_look = state.phase in (Phase.PLAYING, Phase.PAUSED) and not self._is_failing
        return self._screen.keyframe(player, progress.simulation if progress and may_look else None)

    def remove(self, client: Client) -> None:
        self._audience.pop(client, None)

    def show(self, events: Sequence[Event], now: int) -> int:
        state, real_now = self._state, self._monotonic()
        progress, ticks = state.progress, 1
        is_usual = progress and self.is_live and not (state.fault or self._next_status_at)
        if not (progress and is_usual and progress.tick >= state.tick_at(now)):
            events = self._follow_hold_up(events, now, real_now)
        if self.is_live:
            try:
                ticks = self._show(progress, events, real_now)
            except Exception as error:
                self._trouble_watchers(error, real_now)
        if progress and progress.players is not self._players:
            self._players = progress.players
            self._on_seats_change()
        if state.fault:
            return ticks and FOREVER
        return ticks if self.is_live and self._next_status_at is None else 0

    def _follow_hold_up(
        self, events: Sequence[Event], now: int, real_now: float
    ) -> Sequence[Event]:
        """Gives the events that are to be shown: none from before the first watcher came."""
        state = self._state
        progress = state.progress
        has_arrived = state.fault or (progress and progress.tick >= self._live_from_tick)
        if has_arrived and not self.is_live:
            self.is_live, events = True, ()
            self._shown_seq = progress.simulation.seq if progress else 0
        if (behind := state.ticks_behind(now)) > 0 or state.fault or self._next_status_at:
            self._update_status(behind, real_now)
        return events

    def _show(self, progress: Progress | None, events: Sequence[Event], real_now: float) -> int:
        if events and events[0][2] <= self._shown_seq:  # After a fault, ticks are played again.
            events = [event for event in events if event[2] > self._shown_seq]
        too_soon, audience = real_now < self._next_frame_at, self._audience
        frame: Post = {}
        try:
            if progress and not too_soon:
                if not self._has_frame:
                    self._screen.ask_for_keyframe()
                frame = self._screen.frame(progress.simulation, audience.values(), progress.players)
                self._has_frame, self._is_failing = True, False
        finally:
            if events and self._has_frame:
                self._shown_seq = events[-1][2]
                send(events_post(events, audience, followed=None in frame), audience)
        if frame and audience:
            self._next_frame_at = real_now + _FRAME_SECONDS
            send(frame, audience)
        return 1 + progress.quiet_ticks() if progress and not too_soon else int(not too_soon)

    def _update_status(self, ticks_behind: int, real_now: float) -> None:
        if self._state.fault:
            self._announce(_PAUSED)
        elif ticks_behind <= TICKS_PER_SECOND and self.is_live:
            self._announce(_PLAYING)
            self._next_status_at = None
        elif self._next_status_at is None:  # Most rooms catch up before anyone could notice.
            self._next_status_at = real_now + _STATUS_SECONDS
        elif real_now >= self._next_status_at:
            self._announce(_catching_up(ticks_behind))

    def _announce(self, status: dict[str, Any]) -> None:
        self._next_status_at = self._monotonic() + _STATUS_SECONDS
        if status is not self._status:
            self._status = status
            send({None: Packet(data_frame("status", status))}, self._audience)

    def _trouble_watchers(self, error: Exception, real_now: float) -> None:
        # A view that never ends would hold every room up each time that it was tried.
        self._next_frame_at = real_now + (FOREVER if isinstance(error, TookTooLong) else 0)
        self._screen.ask_for_keyframe()  # A frame may have been made, and not sent.
        if self._is_failing:
            return
        self._is_failing = True
        self._errors.tell(Sighting(error, "view", self._state.game.name, self._state.id))
        if (cause_id := fault_id(error)) not in _faults_logged:
            _faults_logged.add(cause_id)
            logger.error("room %s cannot be shown; it plays on", self._state.id, exc_info=error)
        for client in tuple(self._audience):
            _tell_of_failure(client)

    def end(self, ending: Ending) -> None:
        live_room_of(self._room).close_once_answered(_CLOSE_CODES[ending])

    def close(self) -> None:
        if self._scheduler.viewer_of(self._state) is self:
            self._scheduler.set_viewer(self._state, None)

    def _ask_for_keyframe(self) -> None:
        self._forget_leavers()
        self._screen.ask_for_keyframe()
        self._scheduler.show_soon(self._state)

    def _forget_leavers(self) -> None:
        present = self._room.clients
        self._audience = {
            each: player for each, player in self._audience.items() if each in present
        }


def _catching_up(ticks_behind: int) -> dict[str, Any]:
    return {"state": "catching_up", "secondsBehind": ticks_behind // TICKS_PER_SECOND}


def _tell_of_failure(client: Client) -> None:
    text = "view_failed: the game cannot show this room just now; it plays on, and nothing is lost"
    client.error(ErrorCode.APPLICATION_ERROR, text)
