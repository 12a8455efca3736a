"""What clients send to the hunt's routes."""

from typing import Annotated

from msgspec import Meta, Struct, field

from relica.games.hunt.constants import MAX_POTIONS
from relica.games.hunt.server.bag import LARGEST_SALE, LONGEST_PAGE

_Id = Annotated[str, Meta(max_length=200)]
_Talent = Annotated[str, Meta(pattern=r"\A[a-z0-9_]{1,32}\Z")]


class Change(Struct, forbid_unknown_fields=True, rename="camel", kw_only=True):
    """A request's JSON. With a key, it is carried out once however often it is sent."""

    key: str | None = None


class NewHero(Change):
    """A hero to make. By default, of the catalog's first class."""

    name: Annotated[str, Meta(max_length=1000)]
    hero_class: str | None = field(default=None, name="class")


class OneItem(Change):
    """An item to put on or take off."""

    item_id: _Id


class Sale(Change):
    """Items to sell."""

    item_ids: Annotated[list[_Id], Meta(min_length=1, max_length=LARGEST_SALE)]


class Purchase(Change):
    """Potions to buy."""

    potion: str
    count: Annotated[int, Meta(ge=1, le=MAX_POTIONS)] = 1


class Gift(Change):
    """Gold and items for another hero."""

    to: _Id
    gold: Annotated[int, Meta(ge=0)] = 0
    item_ids: Annotated[list[_Id], Meta(max_length=LONGEST_PAGE)] = []


class Talents(Change):
    """A hero's whole choice of ranks."""

    talents: dict[_Talent, Annotated[int, Meta(ge=0, le=100)]]


class Lesson(Change):
    """A talent to raise by one rank."""

    talent: _Talent


class GiftsSeen(Change):
    """The number of the newest gift that the player was shown."""

    up_to: Annotated[int, Meta(ge=0)]


class LeaderboardQuery(Struct, rename="camel"):
    """Which lines of the leaderboard to show."""

    hero_id: str | None = None
    around: bool = False
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=100)] = 10
