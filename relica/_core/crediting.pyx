# cython: language_level=3, auto_pickle=False
"""The part of a `Payout` that runs for every effect, which a wake has hundreds of."""

cdef object MAX_INT = int("9" * 300)  # As in relica.sim.plain.


cdef class Crediting:
    """Sums what effects credit, for each player and balance."""

    cdef dict credits
    cdef readonly object effect  # The one that is being settled, or the last that was.
    cdef public object _last_tick  # If the room has been ended, later effects pay nothing.

    def __init__(self, dict credits not None):
        self.credits = credits
        self.effect = ()

    def credit(self, player, name, amount):
        """Add to one of a player's balances."""
        if type(amount) is not int or amount < 0:
            raise ValueError(
                f"a credit of {name} must be an integer of 0 or more, not {amount!r}; "
                "spend with a Trade, which can be refused"
            )
        if amount > MAX_INT:
            raise ValueError(f"a credit of {name} may have up to 300 digits")
        if amount:
            key = (player, name)
            self.credits[key] = self.credits.get(key, 0) + amount

    def collect(self, settle, effects):
        """Relica's own: pass each effect to `settle`."""
        for effect in effects:
            if self._last_tick is not None and effect[1] > self._last_tick:
                return
            self.effect = effect
            settle(effect, self)
