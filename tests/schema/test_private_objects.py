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
