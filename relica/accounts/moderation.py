"""What a game or its operator does to an account. It needs only the database."""

from relica.accounts.validation import checked_email
from relica.sim import Refused
from relica.store.accounts import (
    Account,
    AccountChange,
    Reader,
    account_by_email,
    account_by_id,
    has_players,
    outside_account,
)
from relica.store.deletions import begin_deletion

MAX_REASON = 500


async def find(db: Reader, id_or_email: str) -> Account | None:
    """An account that another service keeps is known here by its players."""
    who = "".join(filter(str.isprintable, id_or_email)).strip()
    try:
        account = await account_by_email(db, checked_email(who))
    except Refused:
        account = await account_by_id(db, who)
    if account is None and await has_players(db, who):
        return await outside_account(db, who)
    return account


async def existing(db: Reader, id_or_email: str) -> Account:
    if account := await find(db, id_or_email):
        return account
    raise Refused("not_found", f"there is no account {id_or_email!r}")


def checked_ban(reason: str) -> str:
    reason = " ".join(reason.split())
    if not (0 < len(reason) <= MAX_REASON) or "\0" in reason:
        raise Refused("invalid", f"a ban needs a reason of 1 to {MAX_REASON} characters")
    return reason


async def ban(change: AccountChange, who: str, reason: str) -> Account:
    reason = checked_ban(reason)
    account = (await existing(change.transaction, who))._replace(ban=reason)
    # A guest's token is only suspended, or an unbanned guest would have no way back.
    return await (change.save_standing if account.is_guest else change.end_tokens)(account)


async def unban(change: AccountChange, who: str) -> Account:
    return await change.save_standing((await existing(change.transaction, who))._replace(ban=None))


async def delete(change: AccountChange, who: str) -> Account:
    """The first step. A running server does the rest."""
    account = await existing(change.transaction, who)
    await begin_deletion(change, account)
    return account


async def sign_out(change: AccountChange, who: str) -> Account:
    account = await existing(change.transaction, who)
    if account.is_guest:
        raise Refused("guest", "a guest who is signed out has no way back; ban or delete instead")
    return await change.end_tokens(account)
