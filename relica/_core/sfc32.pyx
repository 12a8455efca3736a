# cython: language_level=3, auto_pickle=False
"""Lets Python roll the inline generator of sfc32.pxd, to compare it with the reference."""

cimport cython


@cython.final
cdef class Generator:
    cdef Sfc32 rng

    def __init__(self, list words not None):
        self.rng = from_words(words)

    def words(self):
        return to_words(&self.rng)

    def next_u32(self):
        return next_u32(&self.rng)

    def next_float(self):
        return next_float(&self.rng)

    def next_int(self, n):
        if not 0 < n <= 0x1_0000_0000:
            raise ValueError(f"next_int needs n from 1 to 2^32, not {n}")
        return next_int(&self.rng, n)

    def chance(self, int64_t permille):
        return chance(&self.rng, permille)

    def discard(self, int64_t count):
        """Roll `count` times without leaving C, as a tick loop does."""
        cdef int64_t _
        for _ in range(count):
            next_u32(&self.rng)
