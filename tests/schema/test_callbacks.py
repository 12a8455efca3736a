"""What a client that draws in `onAdd` and erases in `onRemove` is told."""

from collections import Counter
from random import Random
from typing import Annotated

import pytest

from relica.schema import Filtered, Schema, StateView
from tests.schema.mutations import Mutator
from tests.schema.stage import Stage


class Card(Schema):
    name: str


class Table(Schema):
    cards: list[Card]
    seen: Annotated[list[Card], Filtered()]
    seats: dict[str, Card]
    near: Annotated[dict[str, Card], Filtered()]
    scores: dict[str, int]
    log: list[str]


def deal(names):
    return [Card(name=str(name)) for name in names]


def view_of(cards):
    view = StateView()
    for card in cards:
        view.add(card)
    return view


def came_and_went(events):
    return [event for event in events if event[0] != "onChange"]


def swap(cards):
    cards[3], cards[30] = cards[30], cards[3]


@pytest.mark.parametrize("field", ["cards", "seen"])
@pytest.mark.parametrize(
    "reorder",
    [lambda it: it.sort(key=lambda card: card.name), lambda it: it.reverse(), swap],
    ids=["sort", "reverse", "swap"],
)
def test_cards_that_only_move_are_neither_removed_nor_added(decoders, field, reorder):
    cards = deal(range(36))
    stage = Stage(Table(**{field: cards}))
    stage.join(view_of(cards), watch=[field])
    now = getattr(stage.encoder.root, field)

    reorder(now)
    stage.patch()

    moved = [("onChange", at, card.name) for at, card in enumerate(now) if card is not cards[at]]
    assert stage.verify(decoders) == moved != []


def test_a_card_put_in_the_middle_is_added_there_and_nothing_is_removed(decoders):
    table = Table(cards=deal("abcd"))
    stage = Stage(table)
    stage.join(watch=["cards"])

    table.cards.insert(2, Card(name="x"))
    stage.patch()
    table.cards = [table.cards[4], Card(name="y"), *table.cards[:3]]
    stage.patch()

    assert came_and_went(stage.verify(decoders)) == [
        ("onAdd", 2, "x"),
        ("onRemove", 3, "c"),
        ("onAdd", 1, "y"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_no_card_is_erased_after_it_is_drawn_again(decoders, seed):
    random, table, deck = Random(seed), Table(), deal(range(12))
    mutator, stage = Mutator(random), Stage(table)
    client = stage.join(view_of(deck), watch=["cards", "seen"])
    field, hands = ["cards", "seen"][seed % 2], [[]]
    for _ in range(30):
        client.connected = client.connected and random.random() < 0.9
        for _ in range(random.choice([1, 2, 5])):
            mutator.change_list(table, field, lambda: random.choice(deck))
        stage.patch()
        if not client.connected and random.random() < 0.5:
            stage.resync(client, client.view)
        hands += [[card.name for card in getattr(table, field)]] * (len(stage.frames) - len(hands))

    screen = Counter()
    for events, hand in zip(stage.events_by_frame(decoders), hands, strict=True):
        drawn = set()
        for event, _, name in came_and_went(events):
            assert event == "onAdd" or name not in drawn
            drawn |= {name} if event == "onAdd" else set()
            screen[name] += 1 if event == "onAdd" else -1
        assert screen == Counter(hand)


def seated():
    cards = deal("abc")
    named = {card.name: card for card in cards}
    return Table(cards=cards, seen=cards, seats=named, near=named, scores={"a": 1}, log=["hi"])


@pytest.mark.parametrize("field", Table.__annotations__)
def test_a_reconnection_fires_nothing_for_a_collection_that_has_not_changed(decoders, field):
    table = seated()
    stage = Stage(table)
    client = stage.join(view_of(table.cards), watch=[field])
    client.connected = False

    table.cards[0].name = "changed"
    stage.resync(client, client.view)

    assert stage.verify(decoders) == []


@pytest.mark.parametrize("field", ["seats", "near"])
@pytest.mark.parametrize("missed", [False, True])
def test_a_reconnection_tells_a_dict_only_what_it_missed(decoders, field, missed):
    table, late = seated(), deal("de")
    stage, seats = Stage(table), getattr(table, field)
    client = stage.join(view_of([*table.cards, *late]), watch=[field])

    client.connected = not missed  # The server cannot tell which.
    seats["d"] = late[0]
    stage.patch()
    client.connected = False
    del seats["a"]
    seats["e"] = late[1]
    stage.resync(client, client.view)

    assert sorted(came_and_went(stage.verify(decoders))) == [
        ("onAdd", "d", "d"),
        ("onAdd", "e", "e"),
        ("onRemove", "a", "a"),
    ]


def test_a_reconnection_tells_a_list_only_what_was_appended_since_it_last_shifted(decoders):
    table = seated()
    stage = Stage(table)
    client = stage.join(watch=["cards"])
    table.cards.pop(0)
    stage.patch()
    stage.confirm(client)
    client.connected = False

    table.cards.append(Card(name="d"))
    stage.resync(client, None)

    assert came_and_went(stage.verify(decoders)) == [("onRemove", 0, "a"), ("onAdd", 2, "d")]
