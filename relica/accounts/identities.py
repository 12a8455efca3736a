"""Which account an identity from a provider belongs to."""

import time
from contextlib import suppress

from relica.accounts.providers import Identity
from relica.accounts.revocations import RevocationFollower
from relica.accounts.tokens import Bearer
from relica.accounts.users import account_if_current, current_account, unless_banned
from relica.accounts.validation import MAX_NAME, checked_email, checked_name
from relica.sim import Refused
from relica.store.accounts import (
    Account,
    AccountChange,
    account_by_email,
    account_by_provider,
    create_guest,
)

RECENT_SECONDS = 15 * 60


async def sign_in_with(
    follower: RevocationFollower, provider: str, identity: Identity, bearer: Bearer | None
) -> Account:
    subject, email = str(identity.id), _verified_email(identity)
    async with follower.change() as change:
        if linked := await account_by_provider(change.transaction, provider, subject):
            return unless_banned(linked)
        namesake = await account_by_email(change.transaction, email) if email else None
        account = await _account_to_link(change, provider, bearer, namesake)
        account = account._replace(name=account.name or _name(identity))
        if email and (account.email == email or (account.email is None and namesake is None)):
            account = account._replace(email=email, email_confirmed=True)
        await change.save(account)
        return await change.link(account, provider, subject)


async def unlink(follower: RevocationFollower, provider: str, bearer: Bearer) -> Account:
    """Every token ends, since any of them may have come from that provider."""
    _require_recent(bearer)
    async with follower.change() as change:
        account = await current_account(change.transaction, bearer)
        if provider not in account.providers:
            raise Refused("not_found", "this account is not linked to that provider")
        if account.password_hash is None and len(account.providers) == 1:
            raise Refused("last_sign_in", "this is the account's only way to sign in")
        return await change.end_tokens(await change.unlink(account, provider))


async def _account_to_link(
    change: AccountChange, provider: str, bearer: Bearer | None, namesake: Account | None
) -> Account:
    # An email joins two sign-ins only if both sides have proved it. An account that has another
    # identity at this provider had the address before it passed to someone else.
    proven = namesake and namesake.email_confirmed and provider not in namesake.providers
    owner = namesake if proven else None
    current = await account_if_current(change.transaction, bearer)
    if bearer is None or current is None or provider in current.providers:
        return unless_banned(owner) if owner else await create_guest(change.transaction, None)
    if not current.is_guest:
        if current != owner:
            _require_recent(bearer)
        return current
    if owner:  # Going there would leave behind all that the guest has.
        raise Refused("email_taken", "an account with this email exists; sign in to it first")
    return await change.end_tokens(current)


def _require_recent(bearer: Bearer) -> None:
    """Or a token left on a shared computer could be turned into a lasting way in."""
    if time.time() - bearer.signed_in_at > RECENT_SECONDS:
        raise Refused("sign_in_again", "sign in again before changing how you sign in")


def _verified_email(identity: Identity) -> str | None:
    """Only in ASCII, as evening out other letters could turn it into someone else's."""
    email = identity.email
    if identity.email_verified is True and isinstance(email, str) and email.isascii():
        with suppress(Refused):
            return checked_email(email)
    return None


def _name(identity: Identity) -> str | None:
    with suppress(Refused):
        return checked_name(str(identity.name or "")[:MAX_NAME].encode(errors="ignore").decode())
    return None
