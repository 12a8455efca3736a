"""Wording that the console, the commands and their reports share."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
