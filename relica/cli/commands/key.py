import hmac
import os
import secrets
from pathlib import Path
from typing import Annotated

import typer

from relica.errors import SetupError

_VARIABLE = "RELICA_SECRET"


def key(
    file: Annotated[Path, typer.Argument(help="Where to write a new key, or the key to compare.")],
    same_as: Annotated[
        Path | None,
        typer.Option(
            envvar="RELICA_SAME_AS", help="Compare FILE with this copy. Exit 1 if they differ."
        ),
    ] = None,
    fingerprint: Annotated[
        bool,
        typer.Option(
            "--fingerprint",
            envvar="RELICA_FINGERPRINT",
            help="Print a digest to compare between machines.",
        ),
    ] = False,
) -> None:
    """Make a signing key, or compare two copies of one. The key is never printed."""
    if same_as is not None:
        if not hmac.compare_digest(_read(file), _read(same_as)):
            raise SetupError(f"{file} and {same_as} hold different keys")
        print(f"{file} and {same_as} hold the same key")
    elif fingerprint:
        print(_fingerprint(_read(file)))
    else:
        _write_new(file)
        print(f"Wrote a new key to {file}, with the fingerprint {_fingerprint(_read(file))}")


def _write_new(file: Path) -> None:
    try:
        with open(file, "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
            output.write(f"{secrets.token_urlsafe(32)}\n")
    except FileExistsError:
        raise SetupError(f"{file} exists; a new key would sign everyone out") from None
    except OSError as error:
        raise SetupError(f"cannot write {file}: {error.strerror}") from None


def _read(file: Path) -> bytes:
    """The key alone, or an environment file's line for it."""
    try:
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SetupError(f"cannot read {file}: {error.strerror}") from None
    except UnicodeError:
        raise SetupError(f"{file} is not UTF-8 text") from None
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    settings = (line.removeprefix("export ").partition("=") for line in lines)
    keys = [value.strip().strip("'\"") for name, _, value in settings if name.strip() == _VARIABLE]
    found = keys or lines
    if len(found) != 1 or not found[0]:
        raise SetupError(f"{file} should hold one key, alone or as {_VARIABLE}=...")
    return found[0].encode()


def _fingerprint(secret: bytes) -> str:
    return hmac.digest(secret, b"fingerprint", "sha256")[:8].hex("-", 2)
