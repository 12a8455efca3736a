import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relica.sim import exact, maths


@given(st.integers(-50, 50), st.integers(0, 70))
def test_pow_int_is_the_exact_power(base, exponent):
    assert exact.pow_int(base, exponent) == base**exponent


def test_a_negative_exponent_is_refused():
    with pytest.raises(ValueError, match="0 or more, not -1"):
        exact.pow_int(2, -1)


@given(st.integers(0, 10**6), st.integers(0, 3_000), st.integers(0, 100))
def test_compound_growth_rounds_down_only_once(value, permille, times):
    expected = math.floor(value * Fraction(permille, 1_000) ** times)
    assert exact.compound(value, permille, times) == expected


@given(st.integers(), st.integers().filter(bool))
def test_ceil_div_rounds_up_whatever_the_signs(dividend, divisor):
    assert exact.ceil_div(dividend, divisor) == math.ceil(Fraction(dividend, divisor))


@pytest.mark.parametrize(
    ("x", "y"), [(-9, 10), (1, 10), (2, 13), (3, 16), (4, 20), (5, 17), (6, 15), (99, 15)]
)
def test_a_stepwise_curve_joins_its_points_and_is_level_beyond_them(x, y):
    assert exact.stepwise([(1, 10), (4, 20), (6, 15)], x) == y


NEAR_LIMITS = [
    sign * (1 << bits) + step for sign in (1, -1) for bits in (0, 30, 62, 63) for step in (-1, 0, 1)
]
INTEGERS = st.integers() | st.integers(-(1 << 30), 1 << 30) | st.sampled_from(NEAR_LIMITS)


def outcome(function, arguments):
    try:
        return repr(function(*arguments))
    except (ZeroDivisionError, ValueError) as error:
        return type(error)


@given(INTEGERS, INTEGERS, st.integers(-1, 40), st.lists(st.tuples(INTEGERS, INTEGERS), min_size=1))
def test_every_game_gets_compiled_maths_that_equals_a_browsers(one, other, times, points):
    calls = {
        "pow_int": (one, times),
        "compound": (one, other, times),
        "ceil_div": (one, other),
        "stepwise": (sorted(points), one),
    }
    for name, arguments in calls.items():
        compiled, source = getattr(exact, name), getattr(maths, name)
        assert compiled is not source
        assert outcome(compiled, arguments) == outcome(source, arguments)
