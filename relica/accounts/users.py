"""An account as games and players see it, and the check that a request may act for one."""

from dataclasses import dataclass
from typing import Self

from relica.accounts.tokens import Bearer
from relica.rooms.sign_ins import Banned
from relica.sim import Refused
from relica.store.accounts import Account, Reader, account_by_id


@dataclass(frozen=True)
class User:
    """An account, without its password."""

    id: str
    email: str | None
    name: str | None
    anonymous: bool
    email_confirmed: bool
    has_password: bool
    providers: tuple[str, ...]
    ban: str | None
    """The reason, while the account is banned."""

    @classmethod
    def of(cls, account: Account) -> Self:
        return cls(
            *(account.id, account.email, account.name, account.is_guest, account.email_confirmed),
            *(account.password_hash is not None, account.providers, account.ban),
        )


def unless_banned(account: Account) -> Account:
    if account.ban is not None:
        raise Banned(account.ban)
    return account


async def account_if_current(db: Reader, bearer: Bearer | None) -> Account | None:
    """The row may know of an end that has not reached this process's memory yet."""
    if bearer is None or (account := await account_by_id(db, bearer.account_id)) is None:
        return None
    return account if unless_banned(account).generation <= bearer.sign_in.generation else None


async def current_account(db: Reader, bearer: Bearer) -> Account:
    if account := await account_if_current(db, bearer):
        return account
    raise Refused("unauthorized", "this sign-in has ended, or its account does not exist here")
