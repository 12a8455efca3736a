"""Objects in private fields. Without `whole`, no more is shown than by @colyseus/schema 5."""

from typing import Annotated

import pytest

from relica.schema import Filtered, Private, Schema
from tests.schema.stage import Stage, View


class Card(Schema):
    name: str


class Seat(Schema):
    hand: Annotated[list[Card], Private()]
    best: Annotated[Card | None, Private()]
    tagged: Annotated[list[Card], Private(1)]
    whole: Annotated[list[Card], Private(whole=True)]


@pytest.fixture
def seat():
    return Seat(best=Card(), **{name: [Card()] for name in ("hand", "tagged", "whole")})


@pytest.fixture
def view(seat):
    view = View()
    view.add(seat, 1)
    return view


@pytest.fixture
def counts(seat, view, decoders):
    """How many cards the client has in each field, after a patch."""
    stage = Stage(seat)
    state = stage.join(view).decoder.state

    def count():
        stage.patch()
        lists = [len(state[name]) for name in ("hand", "tagged", "whole")]
        return [*lists, int(state["best"] is not None)]

    assert count() == [1, 1, 1, 1]
    yield count
    stage.verify(decoders)


def test_an_object_that_comes_after_its_owner_was_added_waits_to_be_added(seat, view, counts):
    for cards in (seat.hand, seat.tagged, seat.whole):
        cards.append(Card())
    seat.best = Card()

    assert counts() == [1, 2, 2, 0]
    view.add(seat.best)
    assert counts() == [1, 2, 2, 1]
    view.add(seat)
    assert counts() == [2, 2, 2, 1]


def test_an_object_that_is_removed_is_hidden_although_its_owner_is_not(seat, view, counts):
    for card in (seat.hand[0], seat.tagged[0], seat.whole[0], seat.best):
        view.remove(card)

    assert counts() == [0, 0, 1, 0]
    view.add(seat, 1)
    assert counts() == [1, 1, 1, 1]


class Box(Schema):
    cards: dict[str, Card]
    rows: list[list[Card]]


class Shelf(Schema):
    public: Box | None
    private: Annotated[Box | None, Private()]
    whole: Annotated[Box | None, Private(whole=True)]


def test_a_removed_item_is_hidden_only_while_its_holder_is_behind_a_mark(decoders):
    card, shelf, view = Card(), Shelf(), View()
    box = Box(cards={"ace": card}, rows=[[card]])
    view.add(shelf), view.add(box), view.remove(card)
    stage = Stage(shelf, lags=True)
    state = stage.join(view).decoder.state

    for place, count in [("private", 0), ("public", 1), ("private", 0), ("whole", 1)]:
        shelf.public = shelf.private = shelf.whole = None
        setattr(shelf, place, box)
        stage.patch()
        assert len(state[place]["cards"]) == len(state[place]["rows"][0]["items"]) == count
    stage.verify(decoders)


class Rack(Schema):
    rows: Annotated[list[list[Card]], Private()]


def test_an_item_can_be_removed_from_a_private_nested_collection(decoders):
    rack, view = Rack(rows=[[Card(name="kept"), Card(name="removed")]]), View()
    view.add(rack), view.remove(rack.rows[0][1])
    stage = Stage(rack, lags=True)

    assert stage.join(view).decoder.state == {"rows": [{"items": [{"name": "kept"}]}]}
    stage.verify(decoders)


class Deck(Schema):
    cards: Annotated[dict[int, Card], Filtered()]


def test_what_a_change_of_view_sends_does_not_tell_how_many_items_are_hidden(decoders):
    def sent(hidden):
        deck = Deck(cards={number: Card() for number in range(2 + hidden)})
        stage, first, second = Stage(deck), View(), View()
        first.add(deck.cards[0]), first.add(deck.cards[1]), second.add(deck.cards[1])
        stage.resync(stage.join(first), second)
        stage.verify(decoders)
        return stage.frames[-1]["body"]

    assert sent(hidden=500) == sent(hidden=0)
