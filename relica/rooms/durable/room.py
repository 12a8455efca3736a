"""The class that a durable game subclasses."""

import asyncio
import inspect
from collections.abc import Awaitable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, final
from weakref import WeakKeyDictionary

from relica.durable.game import Game
from relica.durable.payout import Payout
from relica.durable.progress import JOIN, LEAVE
from relica.durable.trade import Trade, planned
from relica.protocol.codes import CloseCode
from relica.rooms.client import Client
from relica.rooms.commands import checked_payload
from relica.rooms.durable.feed import Feed
from relica.rooms.durable.refusals import as_matchmaking, as_refusal
from relica.rooms.durable.tokens import proven_player
from relica.rooms.messages import message
from relica.rooms.reservation import JoinRequest, Reservation, Ticket
from relica.rooms.room import Room
from relica.sim import Command, Event, Refused, Simulation
from relica.store.players import Player

if TYPE_CHECKING:
    from relica.rooms.durable.service import DurableMatchmaking
    from relica.rooms.matchmaker import Matchmaker

WATCHER = ""
"""`client.auth` of a client with no player. For any other it is the player's id."""

_GOODBYE_SECONDS = 0.25
"""A client whose seat has gone hears nothing more, but its `leave` is answered before it closes."""


class DurableRoom(Room):
    """Names a `Simulation`, the commands that players may send it, and what its effects pay.

    The simulation plays on with nobody connected, so the hooks that concern it are class methods.
    An instance exists only while someone watches. Every hook but `settle` and `is_urgent` may be
    async.
    """

    simulation: ClassVar[type[Simulation]]

    catalog: ClassVar[Any] = None
    """JSON data for the simulation. Rooms move to a changed catalog by themselves."""

    commands: ClassVar[Mapping[str, Any]] = {}
    """Message types and the types that validate their payloads, or None for no payload."""

    max_players: ClassVar[int] = 1

    spectators: ClassVar[bool] = False
    """Whether anyone who knows a room's id may watch it. Otherwise only its players may."""

    migrations: ClassVar[Sequence[str]] = ()
    """SQL that makes the game's own tables. Each step runs once, so only ever append."""

    close_on_bad_input = False
    unlisted = True

    @classmethod
    def settle(cls, effect: Event, payout: Payout) -> None:
        """Say what an effect pays. An audit calls it again, so it must be pure."""

    @classmethod
    def is_urgent(cls, effect: Event) -> bool:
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
        """What `on_create` gets besides the `filter_by` options. Equal options share rooms."""
        return {}

    @classmethod
    def plan_join(
        cls, game: Game, player: Player, room_options: dict[str, Any]
    ) -> Trade | Awaitable[Trade]:
        """The `join` command, and whatever the player carries into the room with it."""
        return Trade(Command(JOIN, player.id))

    @classmethod
    def plan_command(cls, game: Game, player: Player, command: Command) -> Trade | Awaitable[Trade]:
        """What a client's command becomes, and what it costs."""
        return Trade(command)

    # The view.

    _durable = True
    _shutdown_code = CloseCode.MAY_TRY_RECONNECT
    _feed: Feed | None = None
    _commands_are_free = False
    _admitted_for: "WeakKeyDictionary[Client, Sequence[str]]"
    """The players, any of whose seats lets a client watch."""

    @property
    def _service(self) -> "DurableMatchmaking":
        return _service_of(self.matchmaker)

    @classmethod
    async def _place(cls, matchmaker: "Matchmaker", request: JoinRequest) -> Reservation:
        with as_matchmaking():
            return await _service_of(matchmaker).place(request)

    @final
    async def on_create(self, options: Any) -> None:
        rooms, self._admitted_for = self._service.rooms, WeakKeyDictionary()
        with as_matchmaking():
            state = await rooms.access.find(self.room_id)
        self._commands_are_free = not overrides(type(self), "plan_command")
        self._feed = Feed(self, rooms, state, self._dismiss_the_unseated)

    @final
    async def on_auth(self, client: Client, options: Any) -> str:
        service, account = self._service, client.context.account
        with as_matchmaking():
            if client.auth is None:
                player_id = await service.seat_by_id(self, account, options) or WATCHER
            else:
                player_id = await proven_player(service.games[self.room_name], client)
            if not self.spectators:
                own = (
                    [player_id] if player_id else await service.players_of(self.room_name, account)
                )
                self._admitted_for[client] = own
                if not self._may_watch(client):
                    raise Refused("forbidden", "only this room's players may watch it")
        return player_id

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

    def _on_ack(self, client: Client) -> None:
        if self._feed and self._may_watch(client):
            self._feed.add(client)
        else:
            client.leave()

    def _issue_token(self, client: Client) -> str:
        return self._service.tokens.issue(self.room_id, client)

    def _redeem_token(self, token: str) -> Ticket | None:
        return self._service.tokens.redeem(self.room_id, token)

    @message("*")
    async def _command(self, client: Client, name: str | int, payload: Any) -> None:
        payload = checked_payload({LEAVE: None, **self.commands}, name, payload)
        command = Command(str(name), client.auth, payload)
        if client.auth == WATCHER:
            raise Refused("watching", "a watcher has no player to act for")
        with as_refusal():
            if self._commands_are_free:
                await self._service.routers[self.room_name].submit_free(self.room_id, command)
            else:
                await self._trade_for(command)

    async def _trade_for(self, command: Command) -> None:
        game = self._service.games[self.room_name]

        async def plan(player: Player) -> Trade:
            if player.room_id != self.room_id:
                raise Refused("not_seated", "your player has no seat in this room")
            trade = await planned(self.plan_command(game, player, command))
            return trade if trade.command else replace(trade, command=command)

        await game.trade(command.player, plan)


def overrides(room: type[DurableRoom], hook: str) -> bool:
    return inspect.getattr_static(room, hook) is not inspect.getattr_static(DurableRoom, hook)


def _service_of(matchmaker: "Matchmaker") -> "DurableMatchmaking":
    assert matchmaker.durable, "durable rooms need a running Server"
    return matchmaker.durable
