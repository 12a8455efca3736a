# cython: language_level=3, auto_pickle=False
"""The twin of relica.sim.dice, which is what `relica.sim.rng` gives outside a browser."""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport int64_t, uint32_t, uint64_t

from relica._core.sfc32 cimport Sfc32, to_words
from relica._core.sfc32 cimport next_u32 as output_of

cdef int64_t OUTPUTS = <int64_t>1 << 32


cdef inline int64_t natural(value) noexcept:
    """An `int` from 0 to 2^63 - 1 is itself, and anything else is negative."""
    cdef int overflow
    return PyLong_AsLongLongAndOverflow(value, &overflow) if type(value) is int else -1


cdef inline bint read_words(list words, Sfc32* rng) except -1:
    if len(words) != 4:
        return False
    cdef int64_t a = natural(words[0]), b = natural(words[1])
    cdef int64_t c = natural(words[2]), counter = natural(words[3])
    rng.a, rng.b, rng.c, rng.counter = a, b, c, counter
    return 0 <= (a | b | c | counter) < OUTPUTS


cdef int64_t roll(words) except -1:
    cdef Sfc32 rng
    if type(words) is not list or not read_words(words, &rng):
        return roll_any(words)
    cdef uint32_t output = output_of(&rng)
    cdef list held = words
    held[0], held[1], held[2], held[3] = rng.a, rng.b, rng.c, rng.counter
    return output


cdef int64_t roll_any(words) except -1:
    """A game may make words of its own that are too wide, and they must roll as in a browser."""
    cdef object mask = OUTPUTS - 1
    a, b, c, counter = words
    output = (a + b + counter) & mask
    words[0] = b ^ (b >> 9)
    words[1] = (c + (c << 3)) & mask
    words[2] = (((c << 21) | (c >> 11)) + output) & mask
    words[3] = (counter + 1) & mask
    return output


cdef inline int check_range(n) except -1:
    if not 0 < natural(n) <= OUTPUTS and not 0 < n <= OUTPUTS:
        raise ValueError(f"next_int needs n from 1 to 2^32, not {n}")
    return 0


cdef inline below(uint64_t output, n):
    cdef int64_t bound = natural(n)
    return (output * <uint64_t>bound) >> 32 if bound > 0 else (output * n) >> 32


cdef inline is_lucky(uint64_t output, permille):
    cdef int64_t rolled = (output * 1000) >> 32, bound = natural(permille)
    return rolled < bound if bound >= 0 else rolled < permille


def next_u32(words):
    return roll(words)


def next_float(words):
    return roll(words) / 4294967296.0


def next_int(words, n):
    check_range(n)
    return below(roll(words), n)


def chance(words, permille):
    return is_lucky(roll(words), permille)


@cython.final
@cython.binding(False)  # Python calls a plain method descriptor more quickly.
cdef class Dice:
    """An sfc32 generator that a typed state holds."""

    cdef Sfc32 rng

    def __init__(self, words):
        if not read_words(list(words), &self.rng):
            raise ValueError("dice need four integers from 0 to 2^32 - 1")

    def __reduce__(self):
        return Dice, (self.words(),)

    def words(self):
        return to_words(&self.rng)

    def next_u32(self):
        return output_of(&self.rng)

    def next_float(self):
        return output_of(&self.rng) / 4294967296.0

    def next_int(self, n):
        check_range(n)
        return below(output_of(&self.rng), n)

    def chance(self, permille):
        return is_lucky(output_of(&self.rng), permille)
