"""Saves from the database's first step, which a crash may have left behind their payments."""

from msgspec import json

from relica.durable.clock import GameClock, Slicer
from relica.durable.rules import Rulebook, Rules, UnusableCatalog
from relica.runtime.running import guarded
from relica.store.records import ACCEPTED_RULES, Save, SavedRoom


class PaidUnderOtherRules(Exception):
    """Ticks were paid and not saved, and this code plays them differently."""


async def upgrade_save(
    row: SavedRoom, save: Save, state: bytes, rulebook: Rulebook, clock: GameClock
) -> tuple[bytes, Rules]:
    """The state at the last tick that was paid, and the rules to go on under."""
    try:
        its_own = await rulebook.rules(save.catalog_hash)
    except UnusableCatalog:
        its_own = rulebook.current
    if json.decode(state)["tick"] < row.tick:
        try:
            state = await _play_what_was_paid(row, save, state, its_own, clock)
        except Exception:
            if its_own is rulebook.current:
                raise
            state = await _play_what_was_paid(row, save, state, rulebook.current, clock)
    if its_own is not rulebook.current:
        try:
            rulebook.current.restore(state)
        except Exception:
            its_own.restore(state)
            return state, its_own  # It had already been unable to leave that catalog.
    return state, rulebook.current


async def _play_what_was_paid(
    row: SavedRoom, save: Save, state: bytes, rules: Rules, clock: GameClock
) -> bytes:
    runner, slicer = guarded(rules.restore(state)), Slicer(clock)
    while ticks := row.tick - runner.simulation.tick:
        runner.play(ticks, watched=False, until=slicer.ends, stopwatch=clock.stopwatch)
        await slicer.breathe()
    if runner.simulation.seq == row.seq:
        return runner.save()
    if save.rules != ACCEPTED_RULES:
        raise PaidUnderOtherRules(
            "an earlier Relica was killed with this room's payments ahead of its save, and this "
            "code plays those ticks differently, so it might pay a prize again. Start the game's "
            "previous code once, or go on regardless with `relica rooms resume`"
        )
    # Event numbers, and so items' ids, go on above both paths.
    reached = runner.simulation.snapshot()
    reached["seq"] = max(reached["seq"], row.seq)
    return guarded(rules.restore(json.encode(reached))).save()
