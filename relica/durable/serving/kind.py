"""How durable rooms are placed: by their players' seats in the database, and not by the index."""

from collections.abc import Collection
from functools import partial

from relica.durable.ids import is_room_id
from relica.durable.room_options import options_text
from relica.durable.rooms import DurableRooms
from relica.durable.served import ServedGame, Wanted
from relica.durable.serving.refusals import as_matchmaking
from relica.durable.serving.room import DurableRoom, home_of
from relica.durable.serving.specs import durable_classes
from relica.durable.serving.tokens import ReconnectionTokens
from relica.matchmaking.definition import Definition
from relica.matchmaking.directory import Directory
from relica.matchmaking.kind import JoinRequest, RoomKind
from relica.protocol.codes import CloseCode
from relica.rooms.client import Client
from relica.rooms.hooks import Future
from relica.rooms.reservation import Reservation, Ticket
from relica.sim import Refused
from relica.store.players import Player
from relica.tasks import resolved


class DurableKind(RoomKind):
    """Seats a join's player by its room class's hooks, and opens a view of that room."""

    base_class = DurableRoom
    is_stored = True
    shutdown_code = CloseCode.MAY_TRY_RECONNECT

    def __init__(
        self,
        directory: Directory,
        rooms: DurableRooms,
        definitions: Collection[Definition],
        tokens: ReconnectionTokens,
    ) -> None:
        self.rooms = rooms
        self._directory = directory
        self._tokens = tokens
        self._classes = durable_classes(definitions)
        self.served = {
            one.name: ServedGame(rooms, one.name, one.options)
            for one in definitions
            if one.name in self._classes
        }

    def equipment(self, definition: Definition) -> ServedGame:
        return self.served[definition.name]

    def fixed_size(self, definition: Definition) -> int:
        return self._classes[definition.name].max_players

    def issue_token(self, room_id: str, client: Client) -> str:
        return self._tokens.issue(room_id, client)

    def redeem_token(self, room_id: str, token: str) -> Ticket | None:
        return self._tokens.redeem(room_id, token)

    def excuse(self) -> Future | None:
        """A hook that reads a player may be waiting for that player's room to catch up."""
        return self.rooms.access.catching_up()

    async def open_stored(self, room_id: str) -> bool:
        if not is_room_id(room_id):
            return False
        with as_matchmaking():
            state = await self.rooms.access.find(room_id)
        await self._directory.find_or_create(state.game.name, room_id)
        return True

    async def place(self, request: JoinRequest, ticket: Ticket) -> Reservation:
        name, context = request.room_name, request.context
        with as_matchmaking():
            player_id = await self._chosen_player(request)
            where = partial(self._wanted, request)
            served, plan = self.served[name], self._classes[name].plan_join
            room_id = await served.seat(context.account, player_id, request.method, where, plan)
            live = await self._directory.find_or_create(name, room_id)
            ticket = ticket._replace(options=dict(request.options), auth=player_id)
            return live.reserve(ticket, context)

    async def options_wanted(self, request: JoinRequest) -> str | None:
        with as_matchmaking():
            self.rooms.access.require_database()
            players = self.served[request.room_name].players
            player = await players.as_committed(await self._chosen_player(request))
            if player is None or player.room_id or player.account != request.context.account:
                return None
            wanted = await self._wanted(request, player)
            looks = wanted.home is None and not wanted.is_private
            return options_text(wanted.options) if looks else None

    async def _chosen_player(self, request: JoinRequest) -> str:
        name, account = request.room_name, request.context.account
        choice = self._classes[name].choose_player(self.served[name].game, account, request.options)
        if (player_id := await resolved(choice)) is None:
            reason = "unauthorized" if account is None else "no_player"
            raise Refused(reason, "sign in and bring a player, or watch a room with joinById")
        return player_id

    async def _wanted(self, request: JoinRequest, player: Player) -> Wanted:
        name, options = request.room_name, request.options
        game, definition = self.served[name].game, self._directory.types[name].definition
        home = await home_of(self._classes[name], game, player, options)
        if player.room_id:
            return Wanted(home=home)
        chosen = await resolved(self._classes[name].room_options(game, player, options))
        is_private = await resolved(self._classes[name].wants_private(game, player, options))
        shared = {**definition.indexed_options(options), **chosen, **definition.options}
        return Wanted(None, shared, home, is_private)
