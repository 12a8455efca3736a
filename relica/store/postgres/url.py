"""A postgresql:// URL. libpq reads it, so every parameter means what its manual says."""

import math
import os
import re
import ssl

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from relica.errors import SetupError
from relica.store.database import StoreUnavailable

# libpq would take part of such a password for the host, and its errors would then print it.
_STRAY_AT = re.compile(r"[^/]*@[^/?]*@|[^?]*/[^?]*@")
_UNKNOWN_PARAMETER = re.compile(r'query parameter: "([\w.]+)"')


class PostgresUrl:
    """Where a database is and how to connect to it."""

    def __init__(self, url: str, timeout_seconds: float) -> None:
        given = _parse(url)
        port = f":{given['port']}" if given.get("port") else ""
        self.name = f"postgresql://{given.get('host', '')}{port}/{given.get('dbname', '')}"
        defaults = {"fallback_application_name": "relica"}
        if "PGCONNECT_TIMEOUT" not in os.environ:
            defaults["connect_timeout"] = str(math.ceil(timeout_seconds))
        self._conninfo = make_conninfo("", **(defaults | given | {"client_encoding": "UTF8"}))
        if given.get("sslrootcert", os.environ.get("PGSSLROOTCERT")) == "system":
            _share_system_roots()

    async def connect(self) -> psycopg.AsyncConnection:
        try:
            return await psycopg.AsyncConnection.connect(self._conninfo, autocommit=True)
        except psycopg.Error as error:
            raise StoreUnavailable(_reason(error)) from error


def _parse(url: str) -> dict[str, str]:
    if _STRAY_AT.match(url.partition("://")[2]):
        raise SetupError("in the database URL's user and password, write @ as %40 and / as %2F")
    try:
        return {name: str(value) for name, value in conninfo_to_dict(url).items()}
    except (psycopg.Error, UnicodeError) as error:
        if unknown := _UNKNOWN_PARAMETER.search(str(error)):
            raise SetupError(
                f"the database URL has {unknown[1]}, which is not a parameter of libpq; remove it,"
                " or give a setting of the server as options=-cNAME%3DVALUE"
            ) from None
        # libpq quotes the part that it cannot read, which may be the password.
        reason = re.split("[\"']", str(error))[0].strip(": \n")
        raise SetupError(f"the database URL cannot be read: {reason}") from None


def _share_system_roots() -> None:
    """The OpenSSL in psycopg's wheel does not know where this system keeps its certificates."""
    paths = ssl.get_default_verify_paths()
    for variable, path in (("SSL_CERT_FILE", paths.cafile), ("SSL_CERT_DIR", paths.capath)):
        if path:
            os.environ.setdefault(variable, path)


def _reason(error: psycopg.Error) -> str:
    """One line, which names each host that was tried."""
    _, _, attempts = str(error).rpartition("All failures were:")
    text = re.sub(r"- host: .*?hostaddr: \S+: |connection (failed|is bad): ", "", attempts)
    return "; ".join(dict.fromkeys(line.strip() for line in text.splitlines() if line.strip()))
