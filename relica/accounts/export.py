"""Everything that is held about an account."""

from collections.abc import Sequence
from inspect import isawaitable
from typing import Any

from relica.accounts.hooks import Exporter
from relica.store.accounts import Account


async def export(
    account: Account, holdings: dict[str, Any], hooks: Sequence[Exporter]
) -> dict[str, Any]:
    from_the_game: dict[str, Any] = {}
    for hook in hooks:
        result = hook(account.id)
        from_the_game.update(await result if isawaitable(result) else result)
    return {
        "id": account.id,
        "email": account.email,
        "emailConfirmed": account.email_confirmed,
        "name": account.name,
        "ban": account.ban,
        **holdings,
        "game": from_the_game,
    }
