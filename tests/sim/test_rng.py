import copy

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from relica._core import dice as compiled
from relica.sim import dice, rng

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


def test_every_game_gets_the_compiled_dice():
    assert [name for name in rng.__all__ if getattr(rng, name) is getattr(dice, name)] == ["seed"]


@given(
    st.lists(st.integers(0, U32_MAX), min_size=4, max_size=4),
    st.integers(1, 1 << 32),
    st.integers(-5, 1_005) | st.integers() | st.floats(0, 1_000),
)
@example([U32_MAX] * 4, 1 << 32, 1_000)
def test_lists_and_dice_roll_alike_compiled_or_not(start, n, permille):
    words, compiled_words = list(start), list(start)
    objects = dice.Dice(start), compiled.Dice(start)
    rolls = {"next_u32": (), "next_float": (), "next_int": (n,), "chance": (permille,)}
    for name, arguments in [*rolls.items()] * 3:
        expected = getattr(dice, name)(words, *arguments)
        others = [getattr(compiled, name)(compiled_words, *arguments)]
        others += [getattr(each, name)(*arguments) for each in objects]
        assert [repr(each) for each in others] == [repr(expected)] * 3
    assert [compiled_words, *(copy.deepcopy(each).words() for each in objects)] == [words] * 3


@given(st.lists(st.integers(), min_size=4, max_size=4))
def test_words_of_any_width_roll_as_in_a_browser(start):
    words, compiled_words = list(start), list(start)
    for _ in range(4):
        assert compiled.next_int(compiled_words, 1000) == dice.next_int(words, 1000)
        assert compiled_words == words


@pytest.mark.parametrize("source", [dice, compiled])
@pytest.mark.parametrize("words", [[1, 2, 3], [1, 2, 3, -1], [1 << 32, 2, 3, 4], [1, 2, 3, "4"]])
def test_dice_refuse_words_that_they_could_not_keep(source, words):
    with pytest.raises(ValueError, match="four integers"):
        source.Dice(words)


def test_rolls_stay_in_range_at_the_lowest_and_highest_output():
    def giving(output):
        return [output, 0, 0, 0]

    assert (rng.next_int(giving(0), 6), rng.next_int(giving(U32_MAX), 6)) == (0, 5)
    assert rng.next_float(giving(0)) == 0 < rng.next_float(giving(U32_MAX)) < 1
    assert not rng.chance(giving(0), 0)
    assert rng.chance(giving(0), 1)
    assert not rng.chance(giving(U32_MAX), 999)
    assert rng.chance(giving(U32_MAX), 1_000)


@pytest.mark.parametrize("source", [dice, compiled])
@pytest.mark.parametrize("n", [0, -1, (1 << 32) + 1, 1 << 70])
def test_an_impossible_range_is_refused_without_a_roll(source, n):
    words, held = rng.seed(1), source.Dice(rng.seed(1))
    for roll in (lambda: source.next_int(words, n)), (lambda: held.next_int(n)):
        with pytest.raises(ValueError, match=r"n from 1 to 2\^32"):
            roll()
    assert words == held.words() == rng.seed(1)
