"""Each round is 10,000 rolls, made the way each engine's tick loop makes them."""

import pytest

from relica._core.sfc32 import Generator
from relica.sim import rng

ROLLS = 10_000

pytestmark = pytest.mark.benchmark(max_time=0.05)


def roll_reference():
    words = rng.seed(1)
    for _ in range(ROLLS):
        rng.next_u32(words)
    return words


def roll_compiled():
    generator = Generator(rng.seed(1))
    generator.discard(ROLLS)
    return generator.words()


def test_sfc32_reference(benchmark):
    benchmark.group = "sfc32"
    assert benchmark(roll_reference) == roll_compiled()


def test_sfc32_compiled(benchmark):
    benchmark.group = "sfc32"
    assert benchmark(roll_compiled) == roll_reference()
