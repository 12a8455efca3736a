"""How a game declares a leaderboard, and which season a score falls in."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from datetime import UTC, datetime, timedelta
from typing import get_args

from relica.sim import Refused
from relica.sim.plain import MAX_DIGITS, MAX_INT
from relica.store.deals import Keep, ScoreKey
from relica.store.reranking import StoredBoard

_DAY_MS = 86_400_000
_MONTH_DAYS = 30.436875
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Seasons:
    """Season 1 begins at `first`, and another every so many `days` or `months`, by the clocks of
    its time zone. All the time before it is season 0."""

    first: datetime
    _: KW_ONLY
    days: int = 0
    months: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.first, datetime) or self.first.utcoffset() is None:
            raise TypeError("seasons begin at a datetime with a time zone, such as tzinfo=UTC")
        if self.first <= _EPOCH:
            raise ValueError("seasons must begin after 1970")
        lengths = [length for length in (self.days, self.months) if length]
        if len(lengths) != 1 or type(lengths[0]) is not int or lengths[0] < 0:
            raise ValueError("a season lasts a whole number of either days or months")
        if self.months and self.first.day > 28:
            raise ValueError("seasons of months must begin by the 28th, which every month has")

    def start_ms(self, number: int) -> int:
        """When that season begins, in milliseconds since 1970."""
        if number <= 0:
            return 0
        years, month = divmod(self.first.month - 1 + (number - 1) * self.months, 12)
        start = self.first.replace(year=self.first.year + years, month=month + 1)
        return round((start + timedelta(days=(number - 1) * self.days)).timestamp() * 1000)

    def number_at(self, time_ms: int) -> int:
        """The season that is on at that time."""
        usual_ms = (self.days + self.months * _MONTH_DAYS) * _DAY_MS
        number = max(0, int((time_ms - self.start_ms(1)) // usual_ms) + 2)
        while number and self.start_ms(number) > time_ms:
            number -= 1
        return number


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    """Ranks a wallet's players by a balance, or else by the scores that are submitted to it."""

    balance: str | None = None
    """The balance to rank by, such as `"gold"`. With None, it ranks submitted scores."""
    keep: Keep = "highest"
    """Of a player's scores, the `highest`, the `lowest` or their `sum`."""
    seasons: Seasons | None = None
    """When scores begin afresh. By default, never."""
    refresh_seconds: float = 10
    """The least time between two rankings. A large board waits longer."""

    def __post_init__(self) -> None:
        if self.keep not in get_args(Keep):
            raise ValueError(f"a leaderboard keeps one of {get_args(Keep)}, not {self.keep!r}")
        if not isinstance(self.seasons, Seasons | None):
            raise TypeError(f"a leaderboard's seasons are a Seasons, not {self.seasons!r}")
        if not (self.balance is None or (isinstance(self.balance, str) and self.balance)):
            raise TypeError(f"a leaderboard's balance is a name, not {self.balance!r}")
        if self.balance and (self.seasons or self.keep != "highest"):
            raise ValueError(
                "a balance is ranked as it stands, with no `keep` or `seasons`; to rank what is "
                "earned in a season, submit it as scores to a board with keep='sum'"
            )
        if not 1 <= self.refresh_seconds <= 86_400:
            raise ValueError("a leaderboard's refresh_seconds is from 1 to 86400")


def as_stored(wallet: str, name: str, board: Leaderboard) -> StoredBoard:
    if board.balance:
        return StoredBoard(wallet, board.balance, None)
    return StoredBoard(wallet, name, board.keep)


def score_key(
    boards: Mapping[str, Leaderboard], player: str, name: str, score: int, time_ms: int
) -> ScoreKey:
    """Checks a score, and says where it counts."""
    if (board := boards.get(name)) is None or board.balance:
        raise LookupError(f"none of the `leaderboards` that take scores is named {name!r}")
    if type(score) is not int:
        raise TypeError(f"a score for {name} must be an integer, not {score!r}")
    if abs(score) > MAX_INT:
        raise Refused("too_large", f"a score may have up to {MAX_DIGITS} digits")
    seasons = board.seasons
    return player, name, board.keep, seasons.start_ms(seasons.number_at(time_ms)) if seasons else 0


def scoring_rules(boards: Mapping[str, Leaderboard]) -> str:
    """All of the boards that decides what an effect's score comes to. Empty if none takes any."""
    return "".join(
        f"{name!r} {board.keep} {seasons and (str(seasons.first), seasons.days, seasons.months)}"
        for name, board in sorted(boards.items())
        for seasons in [board.seasons]
        if not board.balance
    )
