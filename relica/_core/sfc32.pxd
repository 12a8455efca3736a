# The twin of relica.sim.rng, inline so that a tick loop pays for no call.

from libc.stdint cimport int64_t, uint32_t, uint64_t


cdef struct Sfc32:
    uint32_t a
    uint32_t b
    uint32_t c
    uint32_t counter


cdef inline list to_words(const Sfc32* rng):
    return [rng.a, rng.b, rng.c, rng.counter]


cdef inline uint32_t next_u32(Sfc32* rng) noexcept nogil:
    cdef uint32_t output = rng.a + rng.b + rng.counter
    rng.a = rng.b ^ (rng.b >> 9)
    rng.b = rng.c + (rng.c << 3)
    rng.c = ((rng.c << 21) | (rng.c >> 11)) + output
    rng.counter += 1
    return output


cdef inline double next_float(Sfc32* rng) noexcept nogil:
    return next_u32(rng) / 4294967296.0


# The caller keeps n from 1 to 2^32.
cdef inline int64_t next_int(Sfc32* rng, int64_t n) noexcept nogil:
    return <int64_t>((<uint64_t>next_u32(rng) * <uint64_t>n) >> 32)


cdef inline bint chance(Sfc32* rng, int64_t permille) noexcept nogil:
    return next_int(rng, 1000) < permille
