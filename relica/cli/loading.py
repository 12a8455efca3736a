"""Finds the object that a `MODULE:NAME` argument names."""

import importlib
import sys
import traceback
from pathlib import Path
from types import ModuleType

from relica.errors import SetupError


def load_object(spec: str) -> object:
    """Import from the current directory or an installed package. `games/app.py:NAME` works too."""
    location, _, name = spec.rpartition(":")
    module_name = _module_name(location)
    if not all(part.isidentifier() for part in (*module_name.split("."), name)):
        raise SetupError(
            f"{spec!r} is not MODULE:NAME; for the name `game` in ./app.py, write app:game"
        )
    module = _import(module_name)
    if not hasattr(module, name):
        raise SetupError(f"{module.__file__ or module_name} has nothing named {name!r}")
    return getattr(module, name)


def load_module(location: str) -> ModuleType:
    module_name = _module_name(location)
    if not all(part.isidentifier() for part in module_name.split(".")):
        raise SetupError(f"{location!r} is not a module's name; for ./app.py, write app")
    return _import(module_name)


def _module_name(location: str) -> str:
    return ".".join(Path(location.removesuffix(".py")).parts)


def _import(module_name: str) -> ModuleType:
    directory = str(Path.cwd())
    if directory not in sys.path:
        sys.path.insert(0, directory)
    try:
        return importlib.import_module(module_name)
    except SetupError:
        raise
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(
            f"{error.name}."
        ):
            raise SetupError(
                f"there is no module {module_name!r} in {directory} or the installed packages"
            ) from error
        raise SetupError(f"cannot import {module_name}: {_describe(error, directory)}") from error


def _describe(error: Exception, directory: str) -> str:
    """The error on one line, with the last place in the user's own files that led to it."""
    if isinstance(error, SyntaxError):
        return f"{error.filename}:{error.lineno}: {type(error).__name__}: {error.msg}"
    what = " ".join(traceback.format_exception_only(error)[0].split())
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_relative_to(directory) and "site-packages" not in path.parts:
            return f"{path.relative_to(directory)}:{frame.lineno}: {what}"
    return what
