"""Banning, signing out and deleting. Each is one transaction, which also records its outcome."""

import re
from typing import ClassVar

from relica.accounts import moderation
from relica.operator.actions.action import About, Action, Attempt, Tools
from relica.store.accounts import AccountChange, changing_accounts
from relica.store.player_search import read_particulars

_MOST_PLAYERS = 1000


class OnAccount(Action):
    """`account` is an id or an email. The record gets only the id."""

    what: ClassVar[str]
    account: str

    async def about(self, tools: Tools) -> About:
        return About(self.what, "", (await moderation.existing(tools.database, self.account)).id)

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        accounts = tools.accounts
        changing = accounts.follower.change() if accounts else changing_accounts(tools.database)
        async with changing as change:
            outcome = await self.change(change, attempt.entry.account_id)
            return await attempt.finish(change.transaction, outcome)

    async def change(self, change: AccountChange, account_id: str) -> str:
        raise NotImplementedError


class Ban(OnAccount):
    """Ends the account's tokens and sockets, and refuses it with `message`."""

    kind, what = "ban", "Ban the account"
    message: str

    async def reason_to_keep(self, tools: Tools, reason: str) -> str:
        told = moderation.checked_ban(self.message)
        return reason if reason == told else f'{reason} (told "{told}")'

    async def change(self, change: AccountChange, account_id: str) -> str:
        return f"Banned {(await moderation.ban(change, account_id, self.message)).id}"


class Unban(OnAccount):
    """Lets the account in again."""

    kind, what = "unban", "Unban the account"

    async def change(self, change: AccountChange, account_id: str) -> str:
        return f"Unbanned {(await moderation.unban(change, account_id)).id}"


class SignOut(OnAccount):
    """Ends a registered account's tokens and sockets."""

    kind, what = "sign-out", "Sign the account out"

    async def change(self, change: AccountChange, account_id: str) -> str:
        return f"Signed out {(await moderation.sign_out(change, account_id)).id}"


class Delete(OnAccount):
    """Its reason is the only one that is kept, so the person's names and email are cut from it."""

    kind, what = "delete", "Delete the account"

    async def reason_to_keep(self, tools: Tools, reason: str) -> str:
        account = await moderation.existing(tools.database, self.account)
        players = await read_particulars(tools.database, account.id, _MOST_PLAYERS)
        personal = account.email, account.name, *(player["name"] for player in players)
        # The longest first, since one may contain another.
        for text in sorted(filter(None, personal), key=len, reverse=True):
            reason = re.sub(rf"(?i)(?<!\w){re.escape(text)}(?!\w)", "(erased)", reason)
        return reason

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        outcome = await super().carry_out(tools, attempt)
        if tools.accounts:
            await tools.accounts.deletions.carry_out(attempt.entry.account_id)
        return outcome

    async def change(self, change: AccountChange, account_id: str) -> str:
        return f"Deleted {(await moderation.delete(change, account_id)).id}"
