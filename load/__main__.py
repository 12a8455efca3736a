"""`python -m load SCENARIO`. The package's docstring gives the method and the figures."""

import math
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option
from yarl import URL

from load.command import complete, print_json, rounded
from load.plan import Plan
from load.scenarios import run
from relica.errors import SetupError
from relica.settings import Settings, resolve

Scenario = Literal[
    "walk-away", "watch", "act", "trade", "churn", "reconnect", "join", "restart", "seed"
]
GameName = Literal["hunt", "reference", "built", "mine", "farm-10kb", "farm-100kb", "farm-1mb"]
Fill = Literal["protocol", "seed"]

_DB_HELP = "A SQLite file, a postgresql:// URL, or `postgresql` for a cluster of the run's own."
_SECONDS_HELP = "The measured window. walk-away and restart round it up to whole sleep cycles."
_GAME_HELP = (
    "reference is the hunt in Python, and built is that after `relica build`. mine is the idle"
    " template. The farms have states of those sizes, for act."
)
_WARM_UP_HELP = "Seconds before the window. Default: checkpoint_seconds, or a shorter sleep."


def main(
    scenario: Scenario,
    rooms: Annotated[int, Option(min=1, help="Rooms that play throughout.")] = Plan.rooms,
    seconds: Annotated[float, Option(min=0.1, help=_SECONDS_HELP)] = Plan.seconds,
    warm_up: Annotated[float | None, Option(min=0, help=_WARM_UP_HELP)] = None,
    game: Annotated[GameName, Option(help=_GAME_HELP)] = "hunt",
    fill: Annotated[Fill | None, Option(help="Default: seed past 100 hunts.")] = None,
    watchers: Annotated[int | None, Option(min=1, help="Default: rooms times crowd.")] = None,
    crowd: Annotated[int, Option(min=1, help="Watchers in each watched room.")] = Plan.crowd,
    rate: Annotated[
        float, Option(min=0.1, help="act, trade, churn: how many a second.")
    ] = Plan.rate,
    joins: Annotated[int, Option(min=1, help="join: how many newcomers.")] = Plan.joins,
    graceful: Annotated[bool, Option("--graceful", help="restart: SIGTERM, not kill.")] = False,
    db: Annotated[str | None, Option(help=_DB_HELP)] = None,
    keep: Annotated[Path | None, Option(help="A folder that keeps the database and log.")] = None,
    url: Annotated[str | None, Option(help="A running server of yours to load.")] = None,
    workers: Annotated[int | None, Option(min=1, help="Passed to `relica serve`.")] = None,
    setting: Annotated[list[str] | None, Option("--set", help="A server's NAME=VALUE.")] = None,
    audit: Annotated[bool, Option("--audit", help="Audit every room at the end.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Load a real server with bots. Exits 1 if the figures cannot be trusted.

    Each scenario gets `--rooms` full rooms playing, waits `--warm-up` seconds,
    and measures for `--seconds`. `python -m pydoc load` gives the method, and
    says what each figure means.

    `walk-away`: almost nothing happens, for whole sleep cycles. One room in a
    thousand is read or joined, once.

    `watch`: one player and then spectators watch each room. 20 pings a second
    go round them.

    `act`: the same, while the players send `--rate` commands a second in all.

    `trade`: players pay each other `--rate` times a second. Then, at a tenth of
    the rate, they barter: a trade that also commands both rooms. On a local
    PostgreSQL the same payments follow as plain SQL, which needs asyncpg.

    `churn`: `--rate` times a second, a player connects, leaves the room, and
    joins another.

    `reconnect`: all watchers drop at once and come back with their tokens,
    again and again.

    `join`: after a window with the rooms alone, `--joins` newcomers take seats,
    32 at a time.

    `restart`: the server is killed and started again while 20 players keep
    trying to join: ten who were watching, and ten whose rooms were asleep. Then
    as `walk-away`.

    `seed`: only fills the database, for later runs.
    """
    settings = _settings(setting or []) | ({"workers": str(workers)} if workers else {})
    db = "postgresql" if db == "postgres" else db  # Not a SQLite file of that name.
    if url and (db or keep or settings or audit or scenario in ("restart", "trade", "seed")):
        raise typer.BadParameter(
            "--url rules out restart, trade, seed, --db, --keep, --workers, --set and --audit"
        )
    if not all(map(math.isfinite, (seconds, warm_up or 0, rate))):
        raise typer.BadParameter("--seconds, --warm-up and --rate must be finite")
    if watchers and watchers > rooms * crowd:
        raise typer.BadParameter(f"{watchers} watchers do not fit {rooms} rooms of --crowd {crowd}")
    if game.startswith("farm") and scenario in ("walk-away", "restart"):
        raise typer.BadParameter(f"a farm pays nothing, so {scenario} could not check it")
    if scenario == "trade" and (rooms < 2 or game != "hunt" or rate * seconds < 1):
        raise typer.BadParameter("trade has its own game, and needs two rooms and a whole trade")
    if scenario == "seed" and not keep and db in (None, "postgresql"):
        raise typer.BadParameter("seed needs a database that lasts: give --keep, or --db")
    plan = Plan(
        rooms=rooms,
        seconds=seconds,
        warm_up=warm_up,
        game="bazaar" if scenario == "trade" else game,
        fill="seed" if scenario == "seed" else fill,
        watchers=watchers,
        crowd=crowd,
        rate=rate,
        joins=joins,
        graceful=graceful,
        audit=audit,
        db=db,
        keep=keep,
        url=url and _http_url(url),
        settings=settings,
    )
    figures = complete(run(scenario, plan))
    if as_json:
        print_json(figures)
    else:
        for name, value in rounded(figures).items():
            if value not in (None, [], {}):
                print(f"{name:<30} {value}")
    if figures["problems"]:
        sys.exit("error: " + "; ".join(figures["problems"]))


def _http_url(address: str) -> str:
    """The SDKs take ws:// addresses, so those are what people have at hand."""
    url = re.sub("^ws", "http", address) if "://" in address else f"http://{address}"
    with suppress(ValueError):
        if URL(url).scheme in ("http", "https") and URL(url).host:
            return url
    raise typer.BadParameter(f"--url takes an address like http://127.0.0.1:2567, not {address}")


def _settings(pairs: list[str]) -> dict[str, str]:
    if any("=" not in pair for pair in pairs):
        raise typer.BadParameter("--set takes NAME=VALUE, as in --set checkpoint_seconds=60")
    parts = (pair.partition("=") for pair in pairs)
    settings = {name.replace("-", "_"): value for name, _, value in parts}
    if ours := settings.keys() & {"db", "host", "port"}:
        raise typer.BadParameter(f"--set cannot change {min(ours)}; the run chooses it")
    try:
        resolve(Settings(), settings, {})
    except SetupError as error:
        raise typer.BadParameter(f"--set: {error}") from None
    return settings


if __name__ == "__main__":
    typer.run(main)
