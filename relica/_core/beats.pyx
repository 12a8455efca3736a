# cython: language_level=3, auto_pickle=False, binding=False
"""Rings the timers of many rooms from one alarm, which costs more than a small game's tick."""

cimport cython


cdef class Beat


cdef class Ringer:
    """What a beat needs of a timer. A subclass has `_spent`, `_raised` and `_returned`.

    With `called_ms`, the callback is given the time since then, and later since its last call.
    """

    cdef object callback
    cdef Beat beat
    cdef double called_ms
    cdef bint repeats, takes_delta

    def __init__(self, callback, bint repeats, called_ms=None):
        self.callback, self.repeats = callback, repeats
        self.takes_delta, self.called_ms = called_ms is not None, called_ms or 0

    @property
    def _counting_since_ms(self):
        """None while it is on no beat."""
        return None if self.beat is None else self.beat.counting_since_ms

    def _join_beat(self, clock, double period_ms, double counting_since_ms):
        beat = clock.beats.get((period_ms, int(counting_since_ms)))
        self.beat = Beat(clock, period_ms, counting_since_ms) if beat is None else beat
        self.beat.ringers[self] = None

    def _leave_beat(self):
        cdef Beat beat = self.beat
        if beat is not None:
            self.beat = None
            beat.remove(self)

    cdef ring(self, double now_ms):
        if not self.repeats:
            self._spent()
        cdef double delta_ms = now_ms - self.called_ms
        self.called_ms = now_ms
        try:
            result = self.callback(delta_ms) if self.takes_delta else self.callback()
        except Exception as error:
            self._raised(error)
        else:
            if result is not None:
                self._returned(result)


@cython.final
cdef class Beat:
    """The timers, of any room, that have one period and are due in the same millisecond."""

    cdef object clock, alarm
    cdef tuple key
    cdef dict ringers, listed
    cdef double period_ms, counting_since_ms

    def __init__(self, clock, double period_ms, double counting_since_ms):
        self.clock, self.listed, self.period_ms, self.ringers = clock, clock.beats, period_ms, {}
        self.arm(counting_since_ms, clock.time())
        self.listed[self.key] = self

    cdef remove(self, Ringer ringer):
        del self.ringers[ringer]
        if not self.ringers:
            self.alarm.cancel()
            self.unlist()

    cdef arm(self, double counting_since_ms, double now_seconds):
        self.counting_since_ms = counting_since_ms
        self.key = (self.period_ms, int(counting_since_ms))
        seconds = (counting_since_ms + self.period_ms) / 1000 - now_seconds
        self.alarm = self.clock.call_later(seconds, self.ring)

    cdef unlist(self):
        if self.listed.get(self.key) is self:
            del self.listed[self.key]

    def ring(self):
        cdef double now_seconds = self.clock.time()
        cdef double now_ms = now_seconds * 1000, period_ms = self.period_ms or 1
        self.unlist()  # So that a timer which a callback resets does not ring this time.
        # Counting from when it was due stops drift; calls missed in a stall are skipped.
        cdef double periods = max((now_ms - self.counting_since_ms) // period_ms, 1)
        self.arm(self.counting_since_ms + periods * period_ms, now_seconds)
        cdef Beat twin = self.listed.get(self.key)
        for ringer in list(self.ringers):
            if (<Ringer>ringer).beat is self:
                (<Ringer>ringer).ring(now_ms)
        if twin is not None and twin.ringers:
            self.merge_into(twin)
        elif self.ringers:
            self.listed[self.key] = self

    cdef merge_into(self, Beat twin):
        """A timer that starts while its beat is overdue cannot find it, and gets a twin."""
        for ringer in self.ringers:
            (<Ringer>ringer).beat = twin
        twin.ringers.update(self.ringers)
        self.ringers.clear()
        self.alarm.cancel()
