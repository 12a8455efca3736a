"""Signing in, tokens, mail, providers, bans and deletion."""

from relica.accounts.mail import Mail
from relica.accounts.providers import Identity, OAuthProvider, OpenIDProvider, discord
from relica.accounts.public import Accounts
from relica.accounts.users import User

__all__ = ["Accounts", "Identity", "Mail", "OAuthProvider", "OpenIDProvider", "User", "discord"]
