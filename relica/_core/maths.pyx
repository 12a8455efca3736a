# cython: language_level=3
"""The twin of relica.sim.maths, which is what `relica.sim.exact` gives outside a browser.

Small integers are worked in C, and all else in Python's own arithmetic, so nothing overflows.
"""

from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport int64_t

# Sums of two small integers can be multiplied within 64 bits.
cdef int64_t SMALL = <int64_t>1 << 30
cdef int64_t LARGE = <int64_t>1 << 62


cdef inline bint read(value, int64_t* number, int64_t limit) noexcept:
    cdef int overflow
    if type(value) is not int:
        return False
    number[0] = PyLong_AsLongLongAndOverflow(value, &overflow)
    return not overflow and -limit < number[0] < limit


cdef power(base, exponent):
    if exponent < 0:
        raise ValueError(f"pow_int needs an exponent of 0 or more, not {exponent}")
    if type(base) is int and type(exponent) is int:
        return base ** exponent  # Exact, between integers.
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def pow_int(base, exponent):
    return power(base, exponent)


def compound(value, permille, times):
    return value * power(permille, times) // power(1000, times)


def ceil_div(dividend, divisor):
    cdef int64_t above, below
    if read(dividend, &above, LARGE) and read(divisor, &below, LARGE) and below:
        return -(-above // below)
    return -(-dividend // divisor)


def stepwise(points, x):
    cdef int64_t x0, y0, x1, y1, at
    left_x, left_y = points[0]
    if x <= left_x:
        return left_y
    for right_x, right_y in points:
        if x < right_x:
            if (
                read(left_x, &x0, SMALL) and read(left_y, &y0, SMALL) and read(x, &at, SMALL)
                and read(right_x, &x1, SMALL) and read(right_y, &y1, SMALL)
            ):
                return y0 + (y1 - y0) * (at - x0) // (x1 - x0)
            return left_y + (right_y - left_y) * (x - left_x) // (right_x - left_x)
        left_x, left_y = right_x, right_y
    return left_y
