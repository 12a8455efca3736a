"""The rows of sleeping hunts. Each is a copy of a drafted party, with its own ids and dice."""

from collections import defaultdict
from functools import cache
from random import Random
from typing import NamedTuple

from msgspec import json

from load.bulk import Lot, Rows, Table, spell
from load.games import GAMES
from load.population import draw_party
from relica import Settings
from relica.cli.servers import games_of, load_server
from relica.durable.clock import GameClock
from relica.durable.forecast import Forecast, look_ahead
from relica.durable.ids import spell_id
from relica.durable.pacing import Pacing
from relica.durable.packing import pack, pack_save
from relica.durable.progress import JOIN, Progress, Savepoint
from relica.durable.rules import GameSpec, Rules
from relica.games.hunt import hunt_engine
from relica.games.hunt.constants import Row
from relica.games.hunt.server.holdings import DEATHS, GOLD, XP, Profile, Seen
from relica.sim import TICK_MS, TICKS_PER_SECOND, Command
from relica.store.records import NOBODY, OUTSIDE_ROOMS, EntryKind, Lane, Status

_FEWEST_PARTIES, _MOST_PARTIES = 20, 2000
_COPIES = 50
_OLDEST_TICKS = 2 * 3600 * TICKS_PER_SECOND

_ITEMS = Table("items", "id, player_id, source, seq, found_ms, data")
_LEDGER = Table("ledger", "source, player_id, name, amount, opening")
_PLAYERS = Table("players", "id, game, account_id, profile, revision, created_ms")
_SEATS = Table("relica_seats", "player_id, game, room_id")
_ACCOUNTS = Table("accounts", "id, created_ms")
_SAVES = Table("relica_saves", "room_id, rules, catalog_hash, players, stretch_ms, state")
_JOURNAL = Table("journal", "room_id, commit_number, position, tick, kind, detail, state")
_ROOMS = Table(
    "rooms",
    "id, game, options, status, owner, epoch, state_version, commit_number, tick, seq,"
    " tick_time_ms, due_ms, lane, release_number",
)
TABLES = (_ITEMS, _LEDGER, _PLAYERS, _SEATS, _ROOMS, _ACCOUNTS, _SAVES, _JOURNAL)

_ROOM_ID = "<room>"


class Order(NamedTuple):
    """What all the hunts of one seeding share."""

    game: str
    dialect: str
    release: int
    sleep_seconds: float
    speed: float
    now_ms: int
    numbers: range


class _Hero(NamedTuple):
    """What the database holds of one, with `_ROOM_ID` wherever its room's id belongs."""

    profile: str
    gear: list[tuple[str, str]]
    xp: int


class _Party(NamedTuple):
    """Four heroes, some way into a hunt."""

    state: Row
    options: str
    heroes: list[_Hero]


def _text(value: object) -> str:
    return json.encode(value).decode()


@cache
def served_game(name: str) -> GameSpec:
    (hunt,) = (game for game in games_of(load_server(GAMES[name].module)) if game.name == "hunt")
    return hunt


@cache
def _rules(name: str) -> Rules:
    game = served_game(name)
    return Rules(game, json.encode(game.catalog_data))


@cache
def _draft_party(order: Order, number: int, sleep_ticks: int) -> _Party:
    catalog, dice = _rules(order.game).catalog, Random(number)
    zone, payloads = draw_party(catalog, dice)
    age_ticks = dice.randrange(_OLDEST_TICKS)  # Or all would fight, and camp, in unison.
    age_ticks -= age_ticks % (sleep_ticks or 1)  # Where a routine wake leaves a room.
    joined_ms, words = order.now_ms - age_ticks * TICK_MS, [dice.getrandbits(32) for _ in range(4)]
    # Both engines run commands on the reference, so starting there saves four round trips.
    hunt = hunt_engine("reference").create(_ROOM_ID, words, {"zone": zone}, catalog, joined_ms)
    for seat, payload in enumerate(payloads):
        hunt.apply(Command(JOIN, str(seat), payload))
    hunt = hunt_engine("compiled").restore(hunt.snapshot_json(), catalog)
    hunt.advance_unwatched(age_ticks)
    state, heroes = hunt.snapshot(), []
    for seat, hero in enumerate(payloads):
        gear = {f"{_ROOM_ID}:0:{seat}#{n}": _text(item) for n, item in enumerate(hero["gear"])}
        profile = Profile(hero["name"], hero["class"], Seen(joined_ms), hero["talents"], list(gear))
        heroes.append(_Hero(_text(profile), list(gear.items()), state["heroes"][seat]["xp"]))
    return _Party(state, _text({"zone": zone}), heroes)


def stamp(order: Order, numbers: range) -> Lot:
    """Their due times follow their numbers, evenly over one sleep from `order.now_ms`."""
    pacing = Pacing(Settings(sleep_seconds=order.sleep_seconds), GameClock(order.speed))
    parties = min(_FEWEST_PARTIES + len(order.numbers) // _COPIES, _MOST_PARTIES)
    rows: dict[Table, Rows] = defaultdict(list)
    for number in numbers:
        party = _draft_party(order, number % parties, pacing.sleep_ticks)
        dice = Random(number)
        room_id, *players = (spell_id(dice.getrandbits(72)) for _ in range(1 + len(party.heroes)))
        _add_heroes(rows, party, room_id, players, dice)
        state = party.state
        state.update(room_id=room_id, rng=[dice.getrandbits(32) for _ in range(4)])
        for hero, player in zip(state["heroes"], players, strict=True):
            hero["id"] = player
        point = Savepoint(
            *(state["tick"], state["seq"], state["version"], json.encode(state)),
            *(_rules(order.game), tuple(players)),
        )
        forecast = Forecast(point.tick)
        if pacing.sleep_ticks:
            progress = Progress(room_id, point)
            forecast = look_ahead(room_id, point, progress, pacing.sleep_ticks, pacing.clock)
        assert forecast.due_tick is not None, "a hunt with heroes in it is never quiet for ever"
        sleep_ms = (forecast.due_tick - point.tick) * pacing.clock.ms_per_tick
        due_ms = order.now_ms + sleep_ms * (order.numbers.index(number) + 1) / len(order.numbers)
        times = round(due_ms - sleep_ms), round(due_ms)
        _add_room(rows, order, party, point, forecast, times)
    return {table: spell(order.dialect, some) for table, some in rows.items()}


def _add_heroes(
    rows: dict[Table, Rows], party: _Party, room_id: str, players: list[str], dice: Random
) -> None:
    """Their past is stored as it would be once the history that earned it had been pruned."""
    joined_ms = party.state["start_time_ms"]
    for hero, player in zip(party.heroes, players, strict=True):
        account, profile = dice.randbytes(10).hex(), hero.profile.replace(_ROOM_ID, room_id)
        rows[_ACCOUNTS].append((account, joined_ms))
        rows[_PLAYERS].append((player, "hunt", account, profile, 1, joined_ms))
        rows[_SEATS].append((player, "hunt", room_id))
        rows[_ITEMS] += [
            (item_id.replace(_ROOM_ID, room_id), player, OUTSIDE_ROOMS, 0, joined_ms, data)
            for item_id, data in hero.gear
        ]
        # A room that has played a while has its rows, so a wake must not be charged for new ones.
        rows[_LEDGER] += [(room_id, player, name, 0, 0) for name in (GOLD, XP, DEATHS)]
        rows[_LEDGER].append((OUTSIDE_ROOMS, player, XP, hero.xp, hero.xp))


def _add_room(
    rows: dict[Table, Rows],
    order: Order,
    party: _Party,
    point: Savepoint,
    forecast: Forecast,
    times: tuple[int, int],
) -> None:
    room_id, fingerprint = party.state["room_id"], point.rules.game.fingerprint
    catalog_hash, lane = point.rules.catalog_hash, Lane(forecast.is_punctual).value
    start = _text({"rules": fingerprint, "catalog": catalog_hash, "seq": point.seq})
    save = pack_save(point.state, forecast.outcome)
    rows[_JOURNAL].append(
        (room_id, 1, 0, point.tick, EntryKind.START.value, start, pack(point.state))
    )
    rows[_SAVES].append((room_id, fingerprint, catalog_hash, _text(point.players), times[0], save))
    rows[_ROOMS].append(
        (
            *(room_id, "hunt", party.options, Status.SLEEPING.value, NOBODY, 1, point.version, 1),
            *(point.tick, point.seq, *times, lane, order.release),
        )
    )
