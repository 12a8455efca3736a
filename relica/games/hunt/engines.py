"""Picks an engine by name."""

from relica.errors import SetupError
from relica.games.hunt.reference import Hunt, ReferenceHunt


def hunt_engine(name: str = "compiled") -> type[Hunt]:
    """The `Simulation` class of the "compiled" or the "reference" engine."""
    if name == "reference":
        return ReferenceHunt
    if name != "compiled":
        raise SetupError(f"there is no hunt engine {name!r}; use compiled or reference")
    try:
        from relica.games.hunt.compiled import CompiledHunt
    except ImportError as error:
        raise SetupError(
            f"the hunt's compiled engine is missing ({error}); reinstall Relica with a C compiler "
            "at hand, or run `make build` in a checkout"
        ) from error
    return CompiledHunt
