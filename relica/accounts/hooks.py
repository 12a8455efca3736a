"""What a game adds to accounts."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from relica.accounts.mail import Mail
from relica.accounts.providers import Provider

Exporter = Callable[[str], Mapping[str, Any] | Awaitable[Mapping[str, Any]]]


@dataclass
class AccountHooks:
    """A game's providers and hooks, as `server.accounts` collects them."""

    providers: dict[str, Provider] = field(default_factory=dict)
    mail: Callable[[Mail], object] | None = None
    deleters: list[Callable[[str], object]] = field(default_factory=list)
    exporters: list[Exporter] = field(default_factory=list)
