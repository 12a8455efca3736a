"""The class that a durable game subclasses."""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar, final
from weakref import WeakKeyDictionary

from msgspec import Meta, Struct

from relica.durable.boards import Leaderboard
from relica.durable.errands import checked_name
from relica.durable.game import Game
from relica.durable.jobs import JobHandler
from relica.durable.keys import ScopedKey, scoped
from relica.durable.payout import Payout
from relica.durable.progress import JOIN, LEAVE
from relica.durable.served import ServedGame, Wanted
from relica.durable.serving.feed import Feed
from relica.durable.serving.refusals import as_matchmaking, as_refusal
from relica.durable.serving.tokens import proven_player
from relica.durable.trade import Key, Trade, planned
from relica.rooms.client import Client
from relica.rooms.messages import message
from relica.rooms.payloads import checked_payload
from relica.rooms.room import Room
from relica.sim import Command, Refused, Simulation
from relica.store.players import Player
from relica.tasks import resolved

logger = logging.getLogger("relica.durable")

KEYED_COMMAND = "relica.command"
ANSWER = "relica.answer"

WATCHER = ""
"""`client.auth` of a client with no player. For any other it is the player's id."""

_ATTENDANCE_MS = 1000
_GOODBYE_SECONDS = 0.25
"""A client whose seat has gone hears nothing more, but its `leave` is answered before it closes."""


class _KeyedCommand(Struct):
    """A command that a client may send again after a lost reply."""

    name: str
    key: Annotated[str, Meta(min_length=1, max_length=200)]
    payload: Any = None


class DurableRoom(Room):
    """Names a `Simulation`, the commands that players may send it, and what its effects pay.

    The simulation plays on with nobody connected, so the hooks that concern it are class methods.
    An instance exists only while someone watches. Every hook but `settle` and `is_urgent` may be
    async.
    """

    simulation: ClassVar[type[Simulation]]
    """The game's rules."""

    catalog: ClassVar[Any] = None
    """JSON data for the simulation. Rooms move to a changed catalog by themselves."""

    commands: ClassVar[Mapping[str, Any]] = {}
    """Each command that clients may send, with its payload's type, or None for no payload."""

    max_players: ClassVar[int] = 1
    """Seats in each room."""

    spectators: ClassVar[bool] = False
    """Whether anyone who knows a room's id may watch it. Otherwise only its players may."""

    migrations: ClassVar[Sequence[str]] = ()
    """SQL that makes the game's own tables. Each step runs once, so only ever append."""

    persistent: ClassVar[bool] = False
    """Whether each room has a name, is kept with nobody seated, and ends only by `payout.end`."""

    wallet: ClassVar[str | None] = None
    """Room types with one wallet share their players. By default it is the type's own name."""

    max_away_seconds: ClassVar[float | None] = None
    """With none of its players connected for this long, a room stands still until one is."""

    jobs: ClassVar[Mapping[str, JobHandler]] = {}
    """Maps each `Job`'s name to its `async def handler(game, job)`."""

    leaderboards: ClassVar[Mapping[str, Leaderboard]] = {}
    """Maps names to leaderboards. Room types that share a wallet share these too."""

    close_on_bad_input = False
    unlisted = True

    @classmethod
    def settle(cls, effect: Any, payout: Payout) -> None:
        """Say what an effect pays. An audit calls it again, so it must be pure.

        `effect` is of the class that the simulation's `events` gives its kind, or else a tuple.
        """

    @classmethod
    def is_urgent(cls, effect: Any) -> bool:
        """Whether to commit at once instead of within a few seconds. It wakes a sleeping room."""
        return False

    @classmethod
    def choose_player(
        cls, game: Game, account: str | None, options: dict[str, Any]
    ) -> str | Awaitable[str | None] | None:
        """The id of the player whom this client wants seated, or None to watch."""
        return None if account is None or options.get("watch") else game.player_id_of(account)

    @classmethod
    def room_options(
        cls, game: Game, player: Player, options: dict[str, Any]
    ) -> Mapping[str, Any] | Awaitable[Mapping[str, Any]]:
        """Options for the simulation's `on_create`, added to those that `filter_by` names.

        Players with equal options share rooms.
        """
        return {}

    @classmethod
    def wants_private(
        cls, game: Game, player: Player, options: dict[str, Any]
    ) -> bool | Awaitable[bool]:
        """Whether this join opens a new room that others can enter only by its id."""
        return False

    @classmethod
    def home_name(cls, game: Game, player: Player, options: dict[str, Any]) -> str | Awaitable[str]:
        """The name of the persistent room in which the player may sit. By default, its own id."""
        return player.id

    @classmethod
    def plan_join(
        cls, game: Game, player: Player, room_options: dict[str, Any]
    ) -> Trade | Awaitable[Trade]:
        """The `Trade` that seats a player, such as one that charges a fee.

        By default it is `Trade(Command("join", player.id))`. Give that command a payload to tell
        the simulation about the player, such as its gear.
        """
        return Trade(Command(JOIN, player.id))

    @classmethod
    def plan_command(cls, game: Game, player: Player, command: Command) -> Trade | Awaitable[Trade]:
        """The `Trade` to make for a client's command, such as one that charges a price.

        The simulation gets the trade's `command`, or the client's if the trade has none.
        """
        return Trade(command)

    # The view.

    _feed: Feed | None = None
    _commands_are_free = False
    _admitted_for: "WeakKeyDictionary[Client, Sequence[str]]"
    """The players, any of whose seats lets a client watch."""

    @final
    async def on_create(self, options: Any) -> None:
        core, self._admitted_for = self._live_room.core, WeakKeyDictionary()
        self._served: ServedGame = self._live_room.equipment
        with as_matchmaking():
            state = self._state = await self._served.rooms.access.find(self.room_id)
        self._commands_are_free = not overrides(type(self), "plan_command")
        rooms, dismiss = self._served.rooms, self._dismiss_the_unseated
        self._feed = Feed(self, rooms.scheduler, rooms.surroundings, state, dismiss)
        core.on_acknowledged = self._show_to
        if self.max_away_seconds is not None:  # Spectators may outstay the players.
            self.clock.set_interval(self._take_attendance, _ATTENDANCE_MS)

    @final
    async def on_auth(self, client: Client, options: Any) -> bool:
        served, account = self._served, client.context.account
        with as_matchmaking():
            if client.auth is not None:
                player_id = await proven_player(served.game, client)
            elif chosen := await resolved(self.choose_player(served.game, account, options)):
                player_id = chosen
                here = partial(self._this_room, options)
                await served.seat(account, player_id, "joinById", here, self.plan_join)
            else:
                player_id = WATCHER
            if not self.spectators:
                own = [player_id] if player_id else []
                if account and not own:
                    own = await served.players.ids_of(account)
                self._admitted_for[client] = own
                if not self._may_watch(client):
                    raise Refused("forbidden", "only this room's players may watch it")
        client.auth = player_id  # Returned, a watcher's empty one would refuse.
        return True

    async def _this_room(self, options: Any, player: Player) -> Wanted:
        if player.room_id:
            return Wanted(self.room_id)
        return Wanted(
            self.room_id, home=await home_of(type(self), self._served.game, player, options)
        )

    def _may_watch(self, client: Client) -> bool:
        own = self._admitted_for.get(client, ())
        return self.spectators or bool(self._feed and not {*own}.isdisjoint(self._feed.players))

    def _dismiss_the_unseated(self) -> None:
        for client in () if self.spectators else self.clients:
            if self._feed and not self._may_watch(client):
                self._feed.remove(client)
                asyncio.get_running_loop().call_later(_GOODBYE_SECONDS, client.leave)

    @final
    def on_dispose(self) -> None:
        if self._feed:
            self._feed.close()
            self._take_attendance()

    def _take_attendance(self) -> None:
        state, scheduler = self._state, self._served.rooms.scheduler
        is_attended = any(client.auth in state.players for client in self.clients)
        if state.attend(is_attended, scheduler.now()):
            scheduler.sync(state)

    def _show_to(self, client: Client) -> None:
        if self._feed and self._may_watch(client):
            self._take_attendance()
            self._feed.add(client)
        else:
            client.leave()

    @message("*")
    async def _command(self, client: Client, name: str | int, payload: Any) -> Any:
        command = self._checked(client, name, payload)
        with as_refusal():
            if self._commands_are_free:
                return await self._served.router.submit_free(self._state.id, command)
            return await self._trade_for(command, None)

    @message(KEYED_COMMAND)
    async def _keyed_command(self, client: Client, sent: _KeyedCommand) -> None:
        """It is answered by a message, since only the newest SDK has requests."""
        try:
            command = self._checked(client, sent.name, sent.payload)
            seconds = self._served.rooms.settings.retention_days * 86_400 or None
            key = Key(sent.key, request=(command.name, command.payload), seconds=seconds)
            with as_refusal():
                once = scoped(key, client.auth, is_from_client=True)
                result = await self._trade_for(command, once)
            client.send(ANSWER, {"key": sent.key, "result": result})
        except Refused as error:
            client.send(ANSWER, {"key": sent.key, "refused": error.reason, "message": str(error)})
        except Exception as error:
            logger.exception("the command %r failed", sent.name)
            self._live_room.core.hooks.note(error, "on_message", client)
            text = "the game failed on this command"
            client.send(ANSWER, {"key": sent.key, "refused": "failed", "message": text})

    def _checked(self, client: Client, name: str | int, payload: Any) -> Command:
        payload = checked_payload({LEAVE: None, **self.commands}, name, payload)
        if client.auth == WATCHER:
            raise Refused("watching", "a watcher has no player to act for")
        return Command(str(name), client.auth, payload)

    async def _trade_for(self, command: Command, key: ScopedKey | None) -> Any:
        async def plan(player: Player) -> Trade:
            if player.room_id != self._state.id:
                raise Refused("not_seated", "your player has no seat in this room")
            trade = await planned(self.plan_command(self._served.game, player, command))
            return trade if trade.command else replace(trade, command=command)

        return (await self._served.trader.trade(command.player, plan, key)).result


async def home_of(
    room: type[DurableRoom], game: Game, player: Player, options: dict[str, Any]
) -> str | None:
    if not room.persistent:
        return None
    return checked_name("a room's name", await resolved(room.home_name(game, player, options)))


def overrides(room: type[DurableRoom], hook: str) -> bool:
    return inspect.getattr_static(room, hook) is not inspect.getattr_static(DurableRoom, hook)
