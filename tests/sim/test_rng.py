import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from relica._core.sfc32 import Generator
from relica.sim import rng

U32_MAX = 0xFFFF_FFFF

# From the JavaScript splitmix32 and sfc32 under Node: the words, then outputs 1, 2 and 10,000.
JAVASCRIPT = {
    0: ([1684164658, 3653269916, 2939563536, 2141751570], [3184218848, 2185019715, 3192422790]),
    1: ([1580013426, 350525680, 3524174333, 3011703609], [647275419, 720736219, 844814218]),
    99: ([349753557, 2385026473, 2250837844, 4013813320], [2453626054, 891224612, 987783383]),
    U32_MAX: (
        [3950124170, 4293442868, 1302505678, 2762329221],
        [2415961667, 1593115950, 564994641],
    ),
}


@pytest.mark.parametrize("seed", JAVASCRIPT)
def test_seeds_and_outputs_match_javascript(seed):
    words = rng.seed(seed)
    seeded = list(words)
    outputs = [rng.next_u32(words) for _ in range(10_000)]
    assert (seeded, [*outputs[:2], outputs[-1]]) == JAVASCRIPT[seed]


def test_outputs_match_practrand():
    words = [0, 0, 0, 1]  # PractRand's seed 0, which then discards 12 outputs.
    outputs = [rng.next_u32(words) for _ in range(16)]
    assert outputs[12:] == [0x514676C3, 0x08A809DF, 0x30349D2B, 0xFB52C520]


def test_only_the_low_32_bits_of_a_seed_count():
    assert rng.seed(-1) == rng.seed(U32_MAX)
    assert rng.seed((1 << 32) + 5) == rng.seed(5)


@given(
    st.lists(st.integers(0, U32_MAX), min_size=4, max_size=4),
    st.integers(1, 1 << 32),
    st.integers(-5, 1_005),
)
@example([U32_MAX] * 4, 1 << 32, 1_000)
def test_the_compiled_generator_rolls_like_the_reference(start, n, permille):
    words, compiled = list(start), Generator(start)
    for _ in range(5):
        assert compiled.next_u32() == rng.next_u32(words)
        assert compiled.next_float() == rng.next_float(words)
        assert compiled.next_int(n) == rng.next_int(words, n)
        assert compiled.chance(permille) is rng.chance(words, permille)
    assert compiled.words() == words


def test_rolls_stay_in_range_at_the_lowest_and_highest_output():
    def giving(output):
        return [output, 0, 0, 0]

    assert (rng.next_int(giving(0), 6), rng.next_int(giving(U32_MAX), 6)) == (0, 5)
    assert rng.next_float(giving(0)) == 0 < rng.next_float(giving(U32_MAX)) < 1
    assert not rng.chance(giving(0), 0)
    assert rng.chance(giving(0), 1)
    assert not rng.chance(giving(U32_MAX), 999)
    assert rng.chance(giving(U32_MAX), 1_000)


@pytest.mark.parametrize("n", [0, -1, (1 << 32) + 1])
def test_an_impossible_range_is_refused_without_a_roll(n):
    words, compiled = rng.seed(1), Generator(rng.seed(1))
    for roll in (lambda: rng.next_int(words, n)), (lambda: compiled.next_int(n)):
        with pytest.raises(ValueError, match=r"n from 1 to 2\^32"):
            roll()
    assert words == compiled.words() == rng.seed(1)
