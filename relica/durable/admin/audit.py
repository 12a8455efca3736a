"""Compares what players hold with what replays of their rooms and their trades add up to."""

import secrets
from collections import Counter
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from msgspec import DecodeError, json

from relica.durable.admin.dealings import check_deliveries, check_trades, compare_errands
from relica.durable.ids import spell_id
from relica.durable.payout import Earnings
from relica.durable.replay import DamagedJournal, Replay, Stretch, stretches_of
from relica.durable.rules import GameSpec, Rulebook
from relica.runtime.watchdog import TookTooLong, watched_call
from relica.store import Database, StoreUnavailable
from relica.store.evidence import (
    PlayerEvidence,
    RoomEvidence,
    StoredItem,
    count_paused,
    count_pruned,
    find_strays,
    player_evidence,
    room_evidence,
)
from relica.store.records import Status
from relica.store.scores import UNENDED, scores_in
from relica.wording import counted

_Evidence = TypeVar("_Evidence", RoomEvidence, PlayerEvidence)

_MOST_OVERRUNS = 3
"""Each takes the watchdog's whole limit, and all of a game's rooms may have the same one."""

_OTHER_RULES = "they were played under other rules, and today's pay differently or fail on them"
_TOO_SLOW = "a tick of today's code did not end in time"

_Amounts = Mapping[tuple[str, str], int]
"""By player and balance."""


@dataclass(frozen=True)
class Finding:
    """A difference, or a note of something that could not be verified."""

    text: str
    is_difference: bool = True


class Audit:
    """Each room and each player is read at one moment, so a live server does not disturb it."""

    def __init__(self, database: Database, games: Sequence[GameSpec]) -> None:
        self._database = database
        self._rulebooks = {game.name: Rulebook(database, game) for game in games}
        self.rooms_replayed = 0
        self.rooms_skipped = 0
        """Those of which no part could be verified."""
        self.rooms_paused = 0
        self.ticks_replayed = 0
        self.ticks_skipped = 0
        self.players_checked = 0
        self._unverified_rooms: Counter[str] = Counter()  # Both by the reason.
        self._unverified_ticks: Counter[str] = Counter()
        self._overruns: Counter[tuple[str, str]] = Counter()  # By game and rules.

    async def findings(self, sample: int | None = None) -> AsyncIterator[Finding]:
        """Differences as they are found, and then the notes. `sample` limits rooms and players."""
        database = self._database
        async for room in _some(lambda last: room_evidence(database, last), sample):
            for text in _compare_seats(room):
                yield Finding(f"room {room.id}: {text}")
            for text in await self._check_room(room):
                yield Finding(text)
        async for player in _some(lambda last: player_evidence(database, last), sample):
            self.players_checked += 1
            for text in check_trades(player):
                yield Finding(f"player {player.id}: {text}")
        for text in await find_strays(database) if sample is None else ():
            yield Finding(text)
        async for text in self._notes(is_whole=sample is None):
            yield Finding(text, is_difference=False)

    async def _notes(self, *, is_whole: bool) -> AsyncIterator[str]:
        for reason, rooms in self._unverified_rooms.items():
            ticks = self._unverified_ticks[reason]
            yield f"{ticks} ticks of {counted(rooms, 'room')} are taken on trust: {reason}"
        balances, items = await count_pruned(self._database) if is_whole else (0, 0)
        if balances or items:
            text = f"{balances} balances and {items} items go back to pruned history or trades"
            yield f"{text}; that part is taken on trust"
        self.rooms_paused = await count_paused(self._database)
        if self.rooms_paused:
            yield f"{counted(self.rooms_paused, 'room')} paused by a fault; see `relica rooms list`"

    async def _check_room(self, evidence: RoomEvidence) -> list[str]:
        room = evidence.room
        try:
            stretches = stretches_of(room, evidence.journal, evidence.save)
        except DamagedJournal as damage:
            self.rooms_skipped += 1
            self.ticks_skipped += room.tick
            return [f"room {room.id} cannot be replayed: {damage}"]
        under_any_rules = [
            *_check_totals(evidence, stretches),
            *check_deliveries(evidence, stretches[0].start.tick),
        ]
        differences = [f"room {room.id}: {text}" for text in under_any_rules]
        verified, excuses = [], Counter[str]()
        for stretch in stretches:
            ticks = stretch.end_tick - stretch.start.tick
            try:
                found = await self._verify(evidence, stretch)
            except DamagedJournal as damage:
                self.ticks_skipped += ticks
                differences.append(f"room {room.id} cannot be replayed: {damage}")
            except _Unverifiable as reason:
                excuses[str(reason)] += ticks
            else:
                verified.append(ticks)
                differences += [f"room {room.id}: {text}" for text in found]
        self._unverified_rooms.update(excuses.keys())
        self._unverified_ticks.update(excuses)
        self.ticks_skipped += excuses.total()
        self.ticks_replayed += sum(verified)
        # A stretch of no ticks, as when a room ends under the code that paused it, shows little.
        is_replayed = sum(verified) > 0 or (bool(verified) and not excuses.total())
        self.rooms_replayed += is_replayed
        self.rooms_skipped += not is_replayed
        return differences

    async def _verify(self, evidence: RoomEvidence, stretch: Stretch) -> list[str]:
        """Today's code is tried on every stretch, and held to account for its own."""
        name = evidence.room.game
        if (rulebook := self._rulebooks.get(name)) is None:
            raise _Unverifiable(f"its game {name!r} is not in this server; name its MODULE:SERVER")
        if self._overruns[name, stretch.rules] >= _MOST_OVERRUNS:
            raise _Unverifiable(_TOO_SLOW)
        try:
            differences = await _replay(evidence, stretch, rulebook)
        except TookTooLong:
            self._overruns[name, stretch.rules] += 1
            raise _Unverifiable(_TOO_SLOW) from None
        if differences and stretch.rules != rulebook.game.fingerprint:
            raise _Unverifiable(_OTHER_RULES)
        return differences


class _Unverifiable(Exception):
    """Says why a stretch is taken on trust, in the same words for every room."""


async def _some(
    read_after: Callable[[str], AsyncIterator[_Evidence]], sample: int | None
) -> AsyncIterator[_Evidence]:
    """Ids are random, so a run of them from anywhere is a fair sample, and another each time."""
    start, taken = "" if sample is None else spell_id(secrets.randbits(96)), 0
    for last in dict.fromkeys((start, "")):
        async for evidence in read_after(last):
            if taken == sample or (last != start and evidence.id > start):
                return
            taken += 1
            yield evidence


async def _replay(evidence: RoomEvidence, stretch: Stretch, rulebook: Rulebook) -> list[str]:
    """How today's code differs from what the stretch paid."""
    if (paid := _paid_in(evidence, stretch)) is None:
        return ["what it paid was not recorded"]
    earnings, game = Earnings(), rulebook.game
    try:
        replay = await Replay.of(stretch, rulebook)
        for effects in replay.play(effects_only=True):
            payout = replay.rules.payout(evidence.id, replay.simulation, earnings)
            watched_call(payout.collect, game.pay, effects)
            earnings.statements.clear()
        if stretch.rules == game.fingerprint:
            replay.check_end()
            replay.check_end_state()
    except (DamagedJournal, StoreUnavailable, TookTooLong):
        raise
    except Exception as error:
        return [f"{type(error).__name__}: {error}"]
    after_seq = stretch.start_seq
    items = [item for item in evidence.items if after_seq < item.seq <= stretch.end_seq]
    sent = {one: body for one, seq, body in evidence.errands if after_seq < seq <= stretch.end_seq}
    return [
        *_compare_earnings(paid, earnings.credits),
        *_compare_items(items, earnings),
        *compare_errands(sent, earnings.errands),
        *_compare_scores(evidence, stretch, earnings),
    ]


def _paid_in(evidence: RoomEvidence, stretch: Stretch) -> _Amounts | None:
    if stretch.next_start is None:
        return {key: amount - evidence.openings[key] for key, amount in evidence.earnings.items()}
    paid = stretch.next_start.paid
    return None if paid is None else {(player, name): amount for player, name, amount in paid}


def _check_totals(evidence: RoomEvidence, stretches: Sequence[Stretch]) -> Iterator[str]:
    """What holds under any rules: the ledger has what the ended stretches say that they paid."""
    ended = [_paid_in(evidence, stretch) for stretch in stretches[:-1]]
    if None not in ended:
        recorded: Counter[tuple[str, str]] = Counter()
        for paid in ended:
            recorded.update(paid)
        for player, name in sorted(recorded.keys() | evidence.openings.keys()):
            if (held := evidence.openings.get((player, name), 0)) != recorded[player, name]:
                yield (
                    f"player {player} holds {held} {name} from its earlier history, "
                    f"which paid {recorded[player, name]}"
                )
    after_seq = stretches[0].start_seq
    for item in evidence.items:
        if not after_seq < item.seq <= evidence.room.seq:
            yield f"player {item.player_id} has item {item.id}, which a replay never gives"
    for end_seq in evidence.scores.keys() - {UNENDED, *(one.end_seq for one in stretches[:-1])}:
        for player, board, *_ in evidence.scores[end_seq]:
            yield f"player {player} has a score on {board} from no part of its history"


def _compare_seats(evidence: RoomEvidence) -> list[str]:
    if evidence.save is None or evidence.room.status == Status.FINISHED:
        return []
    try:
        seated, playing = evidence.seated, json.decode(evidence.save.players, type=set[str])
    except DecodeError:
        return []
    return [
        *(f"player {player} plays in it without a seat" for player in sorted(playing - seated)),
        *(f"player {player} has a seat but is not in it" for player in sorted(seated - playing)),
    ]


def _compare_earnings(paid: _Amounts, credits: _Amounts) -> list[str]:
    return [
        f"player {player} holds {held} {name} from it, but a replay pays {owed}"
        for player, name in sorted(paid.keys() | credits.keys())
        if (held := paid.get((player, name), 0)) != (owed := credits.get((player, name), 0))
    ]


def _compare_scores(evidence: RoomEvidence, stretch: Stretch, earnings: Earnings) -> list[str]:
    # A stretch with no events ends at the same seq as the one before it.
    has_events = stretch.start_seq < stretch.end_seq
    end_seq = UNENDED if stretch.next_start is None else stretch.end_seq if has_events else -1
    stored, replayed = scores_in(evidence.scores.get(end_seq, ())), earnings.scores
    return [
        f"player {key[0]} has {stored.get(key, 'no score')} on {key[1]} from it, "
        f"but a replay gives {replayed.get(key, 'none')}"
        for key in sorted(stored.keys() | replayed.keys())
        if stored.get(key) != replayed.get(key)
    ]


def _compare_items(items: Sequence[StoredItem], earnings: Earnings) -> list[str]:
    differences = []
    stored = {item.id: item for item in items}
    for item_id, player, _, _, data in earnings.items:
        item = stored.pop(item_id, None)
        if item is None:
            differences.append(f"player {player} should have been given item {item_id}")
        elif item.player_id != player:
            differences.append(f"item {item_id} is with {item.player_id}, but fell to {player}")
        elif item.data != data:
            differences.append(f"item {item_id} of {player} is {item.data}, but fell as {data}")
    differences += [
        f"player {item.player_id} has item {item.id}, which a replay never gives"
        for item in stored.values()
    ]
    return differences
