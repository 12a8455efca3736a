"""Compares what players hold with what replays of their rooms and their trades add up to."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from msgspec import DecodeError, json

from relica.durable.payout import Payout, settle_all
from relica.durable.replay import CannotReplay, DamagedJournal, Replay
from relica.durable.rules import GameSpec, Shelf
from relica.store import Database
from relica.store.evidence import (
    PlayerEvidence,
    RoomEvidence,
    count_pruned,
    find_strays,
    player_evidence,
    room_evidence,
)
from relica.store.records import EntryKind

_Amounts = dict[tuple[str, str], int]
"""By player and balance."""


@dataclass(frozen=True)
class Finding:
    text: str
    is_difference: bool = True


class Audit:
    """Each room and each player is read at one moment, so a live server does not disturb it."""

    def __init__(self, database: Database, games: Sequence[GameSpec]) -> None:
        self._database = database
        self._shelf = Shelf(database, games)
        self.rooms_replayed = 0
        self.rooms_skipped = 0
        self.ticks_replayed = 0
        self.players_checked = 0

    async def findings(self) -> AsyncIterator[Finding]:
        async for room in room_evidence(self._database):
            for text in _compare_seats(room):
                yield Finding(f"room {room.room.id}: {text}")
            for finding in await self._check_room(room):
                yield finding
        async for player in player_evidence(self._database):
            self.players_checked += 1
            for text in _check_trades(player):
                yield Finding(f"player {player.id}: {text}")
        for text in await find_strays(self._database):
            yield Finding(text)
        balances, items = await count_pruned(self._database)
        if balances or items:
            text = f"{balances} balances and {items} items go back to pruned runs or trades"
            yield Finding(f"{text}; that part is taken on trust", is_difference=False)

    async def _check_room(self, evidence: RoomEvidence) -> list[Finding]:
        room = evidence.room
        try:
            replay = await Replay.of(room, evidence.journal, self._shelf)
        except CannotReplay as reason:
            self.rooms_skipped += 1
            text = f"room {room.id} cannot be replayed: {reason}"
            return [Finding(text, is_difference=isinstance(reason, DamagedJournal))]
        payout = Payout(room.id, None)
        try:
            for effects in replay.play(effects_only=True):
                payout.catalog = replay.rules.catalog
                settle_all(replay.rules.game.settle, effects, payout)
        except Exception as error:
            return [Finding(f"room {room.id}: {type(error).__name__}: {error}")]
        self.rooms_replayed += 1
        self.ticks_replayed += room.tick - replay.start_tick
        # Only a change of engine leaves anything of a room to be taken on trust.
        restarted = sum(entry.kind == EntryKind.START for entry in evidence.journal) > 1
        differences = [
            *_compare_earnings(evidence.earnings, evidence.openings if restarted else {}, payout),
            *_compare_items(evidence, payout, replay.start_seq if restarted else 0),
        ]
        findings = [Finding(f"room {room.id}: {text}") for text in differences]
        if restarted:
            text = f"room {room.id} cannot be replayed before tick {replay.start_tick}"
            findings.append(Finding(f"{text}: another engine played it", is_difference=False))
        return findings


def _compare_seats(evidence: RoomEvidence) -> list[str]:
    seated, playing = evidence.seated, evidence.playing
    if playing is None:
        return []
    return [
        *(f"player {player} plays in it without a seat" for player in sorted(playing - seated)),
        *(f"player {player} has a seat but is not in it" for player in sorted(seated - playing)),
    ]


def _compare_earnings(earnings: _Amounts, trusted: _Amounts, payout: Payout) -> list[str]:
    return [
        f"player {player} holds {held} {name} from it, but a replay pays {owed}"
        for player, name in sorted(earnings.keys() | payout._credits.keys())
        if (held := earnings.get((player, name), 0) - trusted.get((player, name), 0))
        != (owed := payout._credits.get((player, name), 0))
    ]


def _compare_items(evidence: RoomEvidence, payout: Payout, trusted_seq: int) -> list[str]:
    differences = []
    stored = {item.id: item for item in evidence.items}
    for item_id, player, _, data in payout._items:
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
        if not 0 < item.seq <= trusted_seq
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
