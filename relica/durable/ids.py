"""The ids of players and durable rooms."""

from relica.store.ledger import ID_LENGTH

_ID_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"


def spell_id(number: int) -> str:
    letters = ""
    for _ in range(ID_LENGTH):
        number, digit = divmod(number, len(_ID_ALPHABET))
        letters += _ID_ALPHABET[digit]
    return letters


def is_id(text: object) -> bool:
    return isinstance(text, str) and len(text) == ID_LENGTH and text.isascii() and text.isalnum()


def is_room_id(text: object) -> bool:
    is_private = isinstance(text, str) and is_id(text[:ID_LENGTH]) and is_id(text[ID_LENGTH:])
    return is_private or is_id(text)
