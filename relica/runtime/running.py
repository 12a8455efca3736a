"""Simulations as a server runs them: saved by compiled code, and under the watchdog."""

from functools import partial
from typing import Any

import msgspec

from relica._core.saving import encode_state
from relica.runtime.built.builds import with_build
from relica.runtime.watchdog import watched_call
from relica.sim.catalog import CatalogDict, CatalogList
from relica.sim.plain import JsonBytes
from relica.sim.runner import Runner
from relica.sim.saving import checked_snapshot
from relica.sim.simulation import Simulation, restore_like

_encode = partial(encode_state, fixed_dict=CatalogDict, fixed_list=CatalogList)
_checked = partial(checked_snapshot, encode=_encode)


def guarded(simulation: Simulation) -> Runner:
    return Runner(with_build(simulation), _save, watched_call, _restore_like)


def restored(game: type[Simulation], snapshot: bytes, catalog: Any) -> Simulation:
    """`game.restore`, with a faster decoder, and with its migrators under the watchdog."""
    return watched_call(game.restore, _QuickJson(snapshot), catalog)


class _QuickJson(JsonBytes):
    """A snapshot that msgspec reads."""

    __slots__ = ()

    def parse(self) -> Any:
        try:
            return msgspec.json.decode(self)
        except ValueError:  # Python's JSON can hold half a surrogate pair, which msgspec refuses.
            return super().parse()


def _save(simulation: Simulation) -> bytes:
    if engine := getattr(simulation, "built_by", None):
        return engine.read(_checked, simulation)  # type: ignore[no-any-return]
    return _checked(simulation)


def _restore_like(simulation: Simulation, snapshot: bytes) -> Simulation:
    return restore_like(simulation, _QuickJson(snapshot))
