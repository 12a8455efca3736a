"""Everything that is held about an account."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from msgspec import json

from relica.durable.faults import describe
from relica.durable.opening import read_last_commit
from relica.durable.pacing import Pacing
from relica.durable.progress import Progress
from relica.durable.rules import GameSpec, Rulebook
from relica.store import Database, StoreUnavailable
from relica.store.accounts import Account
from relica.store.exports import listed_scores, read_holdings
from relica.store.records import RoomCommit, Status, StoredRoom
from relica.store.rooms import read_stored
from relica.tasks import resolved

_ATTEMPTS = 20

Exporter = Callable[[str], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]


async def export(
    account: Account, holdings: dict[str, Any], hooks: Sequence[Exporter]
) -> dict[str, Any]:
    from_the_game: dict[str, Any] = {}
    for hook in hooks:
        from_the_game.update(await resolved(hook(account.id)))
    return {
        "id": account.id,
        "email": account.email,
        "emailConfirmed": account.email_confirmed,
        "name": account.name,
        "ban": account.ban,
        **holdings,
        "game": from_the_game,
    }


async def current_holdings(
    db: Database,
    account_id: str,
    games: Sequence[GameSpec],
    pacing: Pacing,
    warn: Callable[[str], object],
) -> dict[str, Any]:
    """With what its players' rooms have earned since their last commits. It writes nothing.

    This is for a command, which cannot wake a room and so plays a copy of it.
    """
    holdings, rooms = await _read_together(db, account_id)
    specs = {game.name: game for game in games}
    for room_id, stored in rooms.items():
        if stored is None or stored.row.status in (Status.PAUSED, Status.FINISHED):
            continue
        lacking = f"this lacks what room {room_id} has earned since its last commit"
        if stored.row.game not in specs:
            warn(f"{lacking}: name the MODULE:SERVER that defines {stored.row.game!r}")
            continue
        try:
            commit = await _next_commit(db, stored, specs[stored.row.game], pacing)
        except StoreUnavailable:
            raise
        except Exception as error:
            warn(f"{lacking}: {describe(error, 0, 0).cause}")
            continue
        for player in holdings["players"]:
            _add(commit, player)
    return holdings


async def _read_together(
    db: Database, account_id: str
) -> tuple[dict[str, Any], dict[str, StoredRoom | None]]:
    """Holdings, and their rooms as of the same commits, or something would count twice."""
    before: dict[str, StoredRoom | None] = {}
    for _ in range(_ATTEMPTS):
        holdings = await read_holdings(db, account_id)
        own = (player[kind] for player in holdings["players"] for kind in ("seats", "homes"))
        rooms = {room_id: await read_stored(db, room_id) for by in own for room_id in by.values()}
        if rooms == before:
            return holdings, rooms
        before = rooms
    raise StoreUnavailable("the account's rooms keep committing; try again")


async def _next_commit(
    db: Database, stored: StoredRoom, game: GameSpec, pacing: Pacing
) -> RoomCommit:
    rulebook = Rulebook(db, game)
    await rulebook.read(pacing.clock.wall_ms())
    last, _ = await read_last_commit(stored, rulebook, pacing, db)
    progress = Progress(stored.row.id, last.point)
    progress.play(last.tick_at(pacing.clock.now()))
    return last.followed_by(progress.savepoint(), progress.hand_in(), pacing)


def _add(commit: RoomCommit, player: dict[str, Any]) -> None:
    for _, payee, name, amount in commit.credits:
        if payee == player["id"]:
            player["balances"][name] = player["balances"].get(name, 0) + amount
    player["items"] += [
        {"id": item_id, "foundMs": found_ms, "data": json.decode(data)}
        for item_id, payee, _, _, found_ms, data in commit.items
        if payee == player["id"]
    ]
    player["items"].sort(key=lambda item: (item["foundMs"], item["id"]))
    scores = [(player["id"], *one.values()) for one in player["scores"]]
    scores += [(*key, n) for key, n in (commit.scores or {}).items() if key[0] == player["id"]]
    player["scores"] = listed_scores(scores)
    if player["id"] in commit.released:
        player["seats"].pop(commit.game, None)
