"""Registering, signing in with a password, changing it, and signing out."""

from relica.accounts.mailed_links import RESET
from relica.accounts.passwords import Passwords
from relica.accounts.revocations import RevocationFollower
from relica.accounts.tokens import Bearer
from relica.accounts.users import account_if_current, current_account, unless_banned
from relica.accounts.validation import check_mailable, check_password
from relica.sim import Refused
from relica.store.accounts import (
    Account,
    account_by_email,
    account_by_id,
    create_guest,
    outside_account,
)
from relica.store.deletions import begin_deletion
from relica.store.mailed_links import void_links


class Credentials:
    """What players do with their passwords and tokens."""

    def __init__(self, follower: RevocationFollower, passwords: Passwords) -> None:
        self._db = follower.db
        self._change = follower.change
        self._passwords = passwords

    async def register(
        self, bearer: Bearer | None, email: str, password: str, name: str | None
    ) -> Account:
        """A guest becomes the registered account. Anyone else gets a new one."""
        check_mailable(email)
        check_password(password)
        password_hash = await self._passwords.hash(password)
        async with self._change() as change:
            if await account_by_email(change.transaction, email):
                raise Refused("email_taken", "an account with this email exists already")
            guest = await account_if_current(change.transaction, bearer)
            if guest and guest.is_guest:
                account = await change.end_tokens(guest)
            else:
                account = await create_guest(change.transaction, name)
            account = account._replace(
                email=email, password_hash=password_hash, name=name or account.name
            )
            await change.save(account)
        return account

    async def sign_in(self, email: str, password: str) -> Account:
        account = await account_by_email(self._db, email)
        password_hash = account.password_hash if account else None
        if not await self._passwords.matches(password, password_hash) or account is None:
            raise Refused("wrong_password", "the email or the password is wrong")
        return unless_banned(account)

    async def _prove(self, bearer: Bearer, password: str | None) -> Account:
        """The bearer's account, given its password if it has one."""
        account = await current_account(self._db, bearer)
        stored = account.password_hash
        if stored is not None and not await self._passwords.matches(password or "", stored):
            raise Refused("wrong_password", "the password is missing or wrong")
        return account

    async def change_password(self, bearer: Bearer, password: str, new_password: str) -> Account:
        check_password(new_password)
        if (await self._prove(bearer, password)).password_hash is None:
            raise Refused("no_password", "this account has no password to change")
        password_hash = await self._passwords.hash(new_password)
        async with self._change() as change:
            account = await current_account(change.transaction, bearer)
            account = await change.end_tokens(account._replace(password_hash=password_hash))
            await change.save(account)
            await void_links(change.transaction, account.id, RESET.name)
        return account

    async def begin_deletion(self, bearer: Bearer, password: str | None) -> None:
        await self._prove(bearer, password)
        async with self._change() as change:
            await begin_deletion(change, await current_account(change.transaction, bearer))

    async def sign_out(self, bearer: Bearer, everywhere: bool) -> None:
        account_id, sign_in = bearer.account_id, bearer.sign_in
        async with self._change() as change:
            if not everywhere:
                await change.end_token(account_id, sign_in.token, sign_in.expires * 1000 or None)
            elif await account_by_id(change.transaction, account_id):
                await change.end_tokens(await current_account(change.transaction, bearer))
            elif outside := await outside_account(change.transaction, account_id):
                await change.end_tokens(outside)
