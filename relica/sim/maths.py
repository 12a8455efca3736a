"""The source of `relica.sim.exact`, which browsers run. relica._core.maths is the compiled twin."""

from collections.abc import Sequence


def pow_int(base: int, exponent: int) -> int:
    """`base` to a whole power of 0 or more, by multiplication alone."""
    if exponent < 0:
        raise ValueError(f"pow_int needs an exponent of 0 or more, not {exponent}")
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


def compound(value: int, permille: int, times: int) -> int:
    """`value` multiplied `times` times by `permille` / 1,000, rounded down once at the end."""
    return value * pow_int(permille, times) // pow_int(1000, times)


def ceil_div(dividend: int, divisor: int) -> int:
    """Division that rounds up, such as the ticks until a price is reached."""
    return -(-dividend // divisor)


def stepwise(points: Sequence[Sequence[int]], x: int) -> int:
    """The curve of straight steps through `(x, y)` points of rising x, rounded down.

    It is level before the first point and after the last.
    """
    left_x, left_y = points[0]
    if x <= left_x:
        return left_y
    for right_x, right_y in points:
        if x < right_x:
            return left_y + (right_y - left_y) * (x - left_x) // (right_x - left_x)
        left_x, left_y = right_x, right_y
    return left_y
