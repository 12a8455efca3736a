"""Reads the TOML that a designer edits."""

import tomllib
from functools import cache
from pathlib import Path

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import Row
from relica.games.hunt.content_check import ContentError, check_content
from relica.games.hunt.content_shape import FILES

BUNDLED_CONTENT = Path(__file__).with_name("content")


def read_content(directory: str | Path = BUNDLED_CONTENT) -> Row:
    """The directory's files as checked, plain JSON data, which `load_catalog` takes."""
    return read_content_with(directory, {})


def read_content_with(directory: str | Path, given: Row) -> Row:
    """As `read_content`, but each part in `given` stands in for its file."""
    data = {file: read_toml(Path(directory, f"{file}.toml")) for file in FILES if file not in given}
    try:
        return check_content(data | given)
    except ContentError as error:
        raise ContentError(f"{Path(directory)}/{error}") from None


@cache
def bundled_catalog() -> Catalog:
    return Catalog(read_content())


def read_toml(path: Path) -> Row:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ContentError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ContentError(f"{path}: this is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise ContentError(f"{path}: lists or tables are nested too deeply") from None
    except ValueError as error:
        raise ContentError(f"{path}: {error}") from None
