"""What counts as an email, a name, a password and a web address."""

import ipaddress
import re
import unicodedata

from relica.sim import Refused

MAX_NAME = 64
MIN_PASSWORD, MAX_PASSWORD = 6, 1024

_MAX_EMAIL = 254
_EMAIL = re.compile(r"[^@ <>,]+@[^@ <>,.]+(\.[^@ <>,.]+)+")
# Mail programs read these as comments, groups, quotes or encodings, and so reach another mailbox.
_MAIL_SYNTAX = re.compile(r'[()\[\]\\;:"]|=\?')


def checked_email(typed: str) -> str:
    """One spelling for all the ways that phones, input methods and pasting alter an address."""
    normal = unicodedata.normalize("NFKC", typed) if len(typed) <= _MAX_EMAIL else ""
    visible = "".join(letter for letter in normal if unicodedata.category(letter) != "Cf")
    email = visible.strip().lower()
    if not (email.isprintable() and _EMAIL.fullmatch(email)):
        raise Refused("invalid", "the email should look like name@example.com")
    return email


def is_mailable(email: str) -> bool:
    return not _MAIL_SYNTAX.search(email)


def check_mailable(email: str) -> None:
    """Only for a new account. An older one still signs in with whatever it registered."""
    if not is_mailable(email):
        raise Refused("invalid", 'an email cannot hold ( ) [ ] \\ ; : " or =?')


def checked_name(typed: str | None) -> str | None:
    name = (typed or "").strip()
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise Refused("invalid", "a name cannot hold control characters")
    return name or None


def check_password(password: str) -> None:
    if len(password) < MIN_PASSWORD:
        raise Refused("invalid", f"a password needs at least {MIN_PASSWORD} characters")
    if len(password) > MAX_PASSWORD:
        raise Refused("invalid", f"a password may have at most {MAX_PASSWORD} characters")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
