"""Everything that is held about an account."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from relica.store.accounts import Account
from relica.tasks import resolved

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
