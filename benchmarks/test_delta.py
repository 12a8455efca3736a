"""One frame of a room with 6 rows of 14 fields."""

import itertools
import tracemalloc

import pytest

from relica._core import delta as compiled
from relica.sim import delta as reference

ENCODERS = 1_000
COMPILED_BUDGET_BYTES = 1_000

pytestmark = pytest.mark.benchmark(max_time=0.05)


@pytest.fixture(params=[reference, compiled], ids=["reference", "compiled"])
def engine(request):
    return request.param


def room_view(turn, monster_id=5):
    """Three fields in each of two rows depend on `turn`."""
    return {
        row_id: (
            "name",
            *(1_000 + field + (turn if row_id < 2 and field < 3 else 0) for field in range(13)),
        )
        for row_id in (0, 1, 2, 3, 4, monster_id)
    }


@pytest.mark.parametrize(
    ("second", "rows"),
    [(room_view(0), 0), (room_view(1), 2), (room_view(1, monster_id=6), 3)],
    ids=["unchanged", "six_fields", "row_replaced"],
)
def test_delta(benchmark, engine, second, rows):
    benchmark.group = "delta"
    encoder, views = engine.DeltaEncoder(), itertools.cycle([second, room_view(0)])
    encoder.encode(room_view(0))
    assert len(benchmark(lambda: encoder.encode(next(views)))[0]) == rows


def test_keyframe(benchmark, engine):
    benchmark.group = "keyframe"
    encoder = engine.DeltaEncoder()
    encoder.encode(room_view(0))
    assert len(benchmark(encoder.keyframe)) == 6


def bytes_per_encoder(engine):
    tracemalloc.start()
    encoders = [engine.DeltaEncoder() for _ in range(ENCODERS)]
    for encoder in encoders:
        encoder.encode(room_view(0))
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return size // ENCODERS


def test_a_compiled_encoder_stays_within_its_memory_budget():
    size = bytes_per_encoder(compiled)
    print(f"bytes per encoder: compiled {size}, reference {bytes_per_encoder(reference)}")
    assert size <= COMPILED_BUDGET_BYTES
