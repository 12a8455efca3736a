"""Every setting, in one table. It drives the flags, the RELICA_* variables and their checks."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, get_args

import msgspec
from msgspec import Meta

from relica.errors import SetupError

_FOREVER = 10**9  # An upper bound also keeps out "inf" and "nan".
_SECRETS = ("secret", "second_secret", "smtp_url", "metrics_token", "operator_password")


def _amount(description: str) -> Meta:
    return Meta(ge=0, le=_FOREVER, description=description)


def _positive(description: str) -> Meta:
    return Meta(gt=0, le=_FOREVER, description=description)


def _text(description: str) -> Meta:
    return Meta(description=description)


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A flag wins over its variable, which wins over the `Settings` given to a `Server`."""

    host: Annotated[
        str,
        Meta(
            min_length=1,
            description="Where to listen: 0.0.0.0 is every IPv4 address, and :: every address.",
        ),
    ] = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535, description="The port; 0 picks a free one.")] = 2567
    db: Annotated[str, _text("A SQLite file or a postgresql:// URL.")] = "relica.db"
    db_timeout_seconds: Annotated[float, _positive("How long PostgreSQL may take to answer.")] = 10
    lease_seconds: Annotated[
        float,
        _positive("How long a silent process keeps its durable rooms before others take them."),
    ] = 10

    workers: Annotated[
        int,
        Meta(
            ge=1, le=256, description="Processes, one for each core. Two or more need PostgreSQL."
        ),
    ] = 1
    drain_seconds: (
        Annotated[
            float,
            _amount(
                "Time for plain rooms to finish at SIGTERM. Unset: 30, or 0 on a lone machine."
            ),
        ]
        | None
    ) = None
    public_address: Annotated[
        str, _text("Where clients reach this machine directly, as in one.example.com/game.")
    ] = ""
    peer_host: Annotated[str, _text("This machine's address, for the other machines.")] = ""
    peer_port: Annotated[
        int,
        Meta(
            ge=0,
            le=65280,
            description="The first worker's private port; others take the next. 0 picks any.",
        ),
    ] = 0

    speed: Annotated[
        float, _positive("Run simulations this many times faster, for development.")
    ] = 1
    latency: Annotated[
        float,
        Meta(ge=0, le=3000, description="Milliseconds added to each round trip, for development."),
    ] = 0
    jitter: (
        Annotated[
            float,
            Meta(
                ge=0,
                le=1000,
                description="Milliseconds by which that varies, either way. Unset: a fifth of it.",
            ),
        ]
        | None
    ) = None
    reward_seconds: Annotated[
        float, _positive("How often an awake room commits its rewards and state.")
    ] = 3
    checkpoint_seconds: Annotated[
        float, _positive("How often an awake room that earns nothing is saved.")
    ] = 30
    sleep_seconds: Annotated[
        float, _amount("How long an unwatched room sleeps at a time. 0 keeps rooms awake.")
    ] = 1800
    run_ahead_seconds: Annotated[float, _positive("How long rooms play with no database.")] = 60
    retention_days: Annotated[float, _amount("How long history is kept. 0 is for ever.")] = 30

    secret: Annotated[
        str, _text("The signing key: 32 random characters or more. Unset, the database keeps one.")
    ] = ""
    second_secret: Annotated[
        str, _text("A key that is accepted but signs nothing, for rotating the key.")
    ] = ""
    token_days: Annotated[float, _positive("How long a registered sign-in lasts.")] = 30
    public_url: Annotated[
        str, _text("Where players reach the server, as in https://example.com/game, for links.")
    ] = ""
    smtp_url: Annotated[str, _text("The SMTP server that sends mail.")] = ""
    mail_from: Annotated[
        str, _text("The sender of mail. Unset, it is noreply at the host of public_url.")
    ] = ""
    metrics_token: Annotated[str, _text("The bearer token that opens /metrics.")] = ""
    operator_password: Annotated[str, _text("The password that opens /operator.")] = ""
    origins: Annotated[str, _text("Origins, between commas, whose pages may read replies.")] = "*"
    trusted_proxies: Annotated[
        str, _text("Networks, between commas, whose X-Forwarded-For is believed; or none.")
    ] = "127.0.0.1,::1"
    seat_seconds: Annotated[float, _positive("How long a reserved seat is held.")] = 15
    hook_seconds: Annotated[float, _positive("How long a room's async hook may take.")] = 30
    max_tick_seconds: Annotated[float, _amount("CPU time for one tick, command or view.")] = 1
    heartbeat_seconds: Annotated[
        float,
        _amount(
            "How often sockets are pinged. Two unanswered pings close one, or more if it has much "
            "to download. 0 is never."
        ),
    ] = 3
    deflate_from_bytes: Annotated[
        int, _amount("Compress messages of this size and up. 0 is never.")
    ] = 1024

    max_message_bytes: Annotated[
        int, _amount("The largest message from a client, uncompressed.")
    ] = 65536
    max_body_bytes: Annotated[int, _amount("The largest HTTP request body.")] = 65536
    max_nesting: Annotated[
        int, Meta(ge=1, le=100, description="The deepest nesting in a message or body.")
    ] = 32
    max_messages_per_second: Annotated[int, _amount("Messages from one socket.")] = 300
    max_send_buffer_bytes: Annotated[int, _amount("Unsent bytes held for a socket.")] = 1048576
    max_held_messages: Annotated[
        int, _amount("Messages held while a client joins, or its async handlers in progress.")
    ] = 1024
    max_sockets: Annotated[int, _amount("Open sockets in all.")] = 20000
    max_sockets_per_address: Annotated[int, _amount("Open sockets from one address.")] = 1000
    max_rooms: Annotated[
        int, _amount("Rooms open to clients. A durable one counts only while it is watched.")
    ] = 50000
    max_durable_rooms: Annotated[int, _amount("Durable rooms in memory.")] = 150000
    max_joins_per_minute: Annotated[int, _amount("Matchmaking calls from one address.")] = 6000
    max_signups_per_minute: Annotated[int, _amount("New accounts from one address.")] = 600
    max_logins_per_minute: Annotated[
        int, _amount("Passwords tried, and trips to a sign-in provider, from one address.")
    ] = 120
    max_mails_per_minute: Annotated[int, _amount("Mails asked for by one address.")] = 10
    max_exports_per_minute: Annotated[int, _amount("Account exports from one address.")] = 10

    def __repr__(self) -> str:
        return "Settings(...)"  # It holds secrets, and a database URL may too.


class Setting(NamedTuple):
    """One field of `Settings`, as flags, variables and the manual see it."""

    name: str
    kind: type
    default: Any
    description: str

    @property
    def variable(self) -> str:
        return f"RELICA_{self.name.upper()}"

    @property
    def flag(self) -> str | None:
        """Secrets have none, as any user of a machine can read a command line."""
        return None if self.name in _SECRETS else f"--{self.name.replace('_', '-')}"


def _describe(field: msgspec.structs.FieldInfo) -> Setting:
    optional = field.default is None
    kind, meta = get_args(get_args(field.type)[0] if optional else field.type)
    return Setting(field.name, kind, "" if optional else field.default, meta.description)


TABLE = tuple(map(_describe, msgspec.structs.fields(Settings)))

BULK = {
    "max_sockets": 0,
    "max_sockets_per_address": 0,
    "max_rooms": 0,
    "max_durable_rooms": 0,
    "max_joins_per_minute": 0,
    "max_signups_per_minute": 0,
    "max_logins_per_minute": 0,
    "max_mails_per_minute": 0,
    "max_exports_per_minute": 0,
}
"""The overrides that let one address stand in for a crowd, as in a load test."""


def resolve(
    base: Settings, overrides: Mapping[str, object], environment: Mapping[str, str]
) -> Settings:
    """Lay the variables, then the overrides, over `base`, and check every value."""
    if unknown := overrides.keys() - Settings.__struct_fields__:
        raise SetupError(f"there is no setting {min(unknown)!r}")
    values = {}
    for setting in TABLE:
        name = setting.name
        source, value = name, getattr(base, name)
        if overrides.get(name) is not None:
            source, value = setting.flag or name, overrides[name]
        elif text := environment.get(setting.variable, "").strip():
            source, value = setting.variable, text
        try:
            values[name] = msgspec.convert(value, Settings.__annotations__[name], strict=False)
        except msgspec.ValidationError as error:
            raise SetupError(f"{source} cannot be {value!r}: {error}") from None
    return Settings(**values)
