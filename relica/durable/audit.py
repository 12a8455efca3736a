"""Compares what players hold with what replays of their rooms and their trades add up to."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec import DecodeError, json

from relica.durable.packing import DamagedData, unpack_save
from relica.durable.payout import Earnings, Payout
from relica.durable.replay import DamagedJournal, Replay, Stretch, state_at, stretches_of
from relica.durable.rules import GameSpec, Rulebook
from relica.runtime.watchdog import watched_call
from relica.store import Database, StoreUnavailable
from relica.store.evidence import (
    PlayerEvidence,
    RoomEvidence,
    StoredItem,
    count_pruned,
    find_strays,
    player_evidence,
    room_evidence,
)
from relica.store.records import Status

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

    async def findings(self, sample: int | None = None) -> AsyncIterator[Finding]:
        """With `sample`, of only the first so many rooms and players. Ids are random."""
        async for room in room_evidence(self._database):
            if self.rooms_replayed + self.rooms_skipped == sample:
                break
            self.rooms_paused += room.room.status == Status.PAUSED
            for text in _compare_seats(room):
                yield Finding(f"room {room.room.id}: {text}")
            for finding in await self._check_room(room):
                yield finding
        async for player in player_evidence(self._database):
            if self.players_checked == sample:
                break
            self.players_checked += 1
            for text in _check_trades(player):
                yield Finding(f"player {player.id}: {text}")
        if sample is not None:
            return
        for text in await find_strays(self._database):
            yield Finding(text)
        balances, items = await count_pruned(self._database)
        if balances or items:
            text = f"{balances} balances and {items} items go back to pruned history or trades"
            yield Finding(f"{text}; that part is taken on trust", is_difference=False)

    async def _check_room(self, evidence: RoomEvidence) -> list[Finding]:
        room = evidence.room
        try:
            stretches = stretches_of(room, evidence.journal)
        except DamagedJournal as damage:
            self._skip(room.tick)
            return [Finding(f"room {room.id} cannot be replayed: {damage}")]
        if (rulebook := self._rulebooks.get(room.game)) is None:
            self._skip(room.tick - stretches[0].start.tick)
            reason = f"its game {room.game!r} is not in this server; name its MODULE:SERVER"
            return [Finding(f"room {room.id} cannot be replayed: {reason}", is_difference=False)]
        findings = [Finding(f"room {room.id}: {t}") for t in _check_totals(evidence, stretches)]
        replayed = False
        for stretch in stretches:
            ticks = stretch.end_tick - stretch.start.tick
            try:
                differences = await _replay(evidence, stretch, rulebook)
            except DamagedJournal as damage:
                self.ticks_skipped += ticks
                findings.append(Finding(f"room {room.id} cannot be replayed: {damage}"))
                continue
            if differences and stretch.rules != rulebook.game.fingerprint:
                self.ticks_skipped += ticks
                span = f"ticks {stretch.start.tick} to {stretch.end_tick}"
                text = f"room {room.id}: {span} were played under other rules"
                findings.append(Finding(f"{text}, and are taken on trust", is_difference=False))
            else:
                replayed = True
                self.ticks_replayed += ticks
                findings += [Finding(f"room {room.id}: {text}") for text in differences]
        self.rooms_replayed += replayed
        self.rooms_skipped += not replayed
        return findings

    def _skip(self, ticks: int) -> None:
        self.rooms_skipped += 1
        self.ticks_skipped += ticks


async def _replay(evidence: RoomEvidence, stretch: Stretch, rulebook: Rulebook) -> list[str]:
    """How today's code differs from what the stretch paid."""
    if (paid := _paid_in(evidence, stretch)) is None:
        return ["what it paid was not recorded"]
    earnings, game = Earnings(), rulebook.game
    try:
        replay = await Replay.of(stretch, rulebook)
        for effects in replay.play(effects_only=True):
            payout = Payout(evidence.room.id, replay.rules.catalog, earnings)
            watched_call(payout.collect, game.settle, effects)
            earnings.statements.clear()
        same_rules = stretch.rules == game.fingerprint
        if same_rules:
            replay.check_end()
        end_state = replay.simulation.snapshot_json()
    except (DamagedJournal, StoreUnavailable):
        raise
    except Exception as error:
        return [f"{type(error).__name__}: {error}"]
    items = [item for item in evidence.items if stretch.start_seq < item.seq <= stretch.end_seq]
    differences = [*_compare_earnings(paid, earnings.credits), *_compare_items(items, earnings)]
    if same_rules and (saved := _state_after(evidence, stretch)) and saved != end_state:
        differences.append(f"its state at tick {stretch.end_tick} is not the one a replay reaches")
    return differences


def _paid_in(evidence: RoomEvidence, stretch: Stretch) -> _Amounts | None:
    if stretch.next_start is None:
        return {key: amount - evidence.openings[key] for key, amount in evidence.earnings.items()}
    paid = stretch.next_start.paid
    return None if paid is None else {(player, name): amount for player, name, amount in paid}


def _state_after(evidence: RoomEvidence, stretch: Stretch) -> bytes | None:
    """A damaged save is no difference, since the room is then rebuilt from its journal."""
    if stretch.next_start:
        return state_at(stretch.next_start)
    with suppress(DamagedData):
        return unpack_save(evidence.save.state)[0] if evidence.save else None
    return None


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
    for item in evidence.items:
        if not stretches[0].start_seq < item.seq <= evidence.room.seq:
            yield f"player {item.player_id} has item {item.id}, which a replay never gives"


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


def _check_trades(player: PlayerEvidence) -> list[str]:
    traded: Counter[str] = Counter()
    spent_in: dict[str, int] = {}
    for revision, balances, items in player.trades:
        try:
            traded.update(json.decode(balances, type=dict[str, int]))
            spent_in.update(dict.fromkeys(json.decode(items, type=list[str]), revision))
        except DecodeError as error:
            return [f"the record of trade {revision} is damaged: {error}"]
    differences = [
        f"trades account for {traded[name]} {name}, but the ledger has {held}"
        for name in sorted(traded.keys() | player.traded.keys())
        if (held := player.traded.get(name, 0)) != traded[name]
    ]
    differences += [f"overspent: {n} {name}" for name, n in player.balances.items() if n < 0]
    for item_id, taken_in in player.items:
        if taken_in is None and item_id in spent_in:
            differences.append(f"still holds item {item_id}, which a trade took")
        elif taken_in and taken_in != spent_in.get(item_id):
            differences.append(f"item {item_id} is gone, but no trade took it")
    return differences
