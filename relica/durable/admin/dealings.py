"""The audit's checks of what passes between players and rooms: trades, messages and jobs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec import DecodeError, Struct, json

from relica.store.deals import Errand, Letter
from relica.store.evidence import PlayerEvidence, RoomEvidence


class _Details(Struct):
    """The items that changed hands in a trade, as its record has them."""

    given: dict[str, str] = {}
    gained: list[str] = []


def check_trades(player: PlayerEvidence) -> Iterator[str]:
    traded: Counter[str] = Counter()
    spent_in: dict[str, int] = {}
    gained_in: dict[str, int] = {}
    given_away: set[str] = set()
    for revision, balances, items, moves in sorted(player.trades):
        try:
            traded.update(json.decode(balances, type=dict[str, int]))
            spent_in.update(dict.fromkeys(json.decode(items, type=list[str]), revision))
            details = json.decode(moves or "{}", type=_Details)
        except DecodeError as error:
            yield f"the record of trade {revision} is damaged: {error}"
            return
        gained_in.update(dict.fromkeys(details.gained, revision))
        given_away.update(details.given)
        given_away.difference_update(details.gained)
    for name in sorted(traded.keys() | player.traded.keys()):
        if (held := player.traded.get(name, 0)) != traded[name]:
            yield f"trades account for {traded[name]} {name}, but the ledger has {held}"
    yield from (f"overspent: {n} {name}" for name, n in player.balances.items() if n < 0)
    for item in player.items:
        if (item.spent_in is None and item.id in spent_in) or item.id in given_away:
            yield f"still holds item {item.id}, which a trade took"
        elif item.spent_in and item.spent_in != spent_in.get(item.id):
            yield f"item {item.id} is gone, but no trade took it"
        is_traded = item.has_moved or item.gained_in is not None
        if is_traded and item.gained_in != gained_in.get(item.id, 0):
            yield f"has item {item.id}, which no trade brought"
    for item_id in sorted(gained_in.keys() - given_away - {item.id for item in player.items}):
        yield f"lacks item {item_id}, which a trade brought"


def compare_errands(recorded: Mapping[str, str], replayed: Sequence[Errand]) -> Iterator[str]:
    """`recorded` has the bodies of a stretch's messages and jobs, by their ids."""
    for errand in replayed:
        kind = "message" if isinstance(errand, Letter) else "job"
        if (body := recorded.get(errand.id)) is None:
            yield f"{kind} {errand.id} should have been sent"
        elif body != errand.body:
            yield f"{kind} {errand.id} is {body}, but a replay sends {errand.body}"
    for errand_id in sorted(recorded.keys() - {errand.id for errand in replayed}):
        yield f"{errand_id} was sent, which a replay never sends"


def check_deliveries(room: RoomEvidence, first_tick: int) -> Iterator[str]:
    """Each message that it took is in its journal once, unless that part has been pruned."""
    taken = Counter(room.messages_taken)
    yield from (f"it took message {one} {n} times" for one, n in taken.items() if n > 1)
    yield from (f"it took message {one}, which is not marked so" for one in room.undelivered)
    for message_id, tick in room.delivered.items():
        if (tick > first_tick or not first_tick) and message_id not in taken:
            yield f"message {message_id} is marked as delivered, but it never took it"
