import json
import math
import subprocess
from pathlib import Path
from random import Random
from typing import Annotated

import pytest

from relica.schema import Quantized, Schema
from tests.schema.stage import Stage
from tests.support.sdk import require_sdks

MARKS = [
    Quantized(low, high, bits, wrap=wrap)
    for low, high in [(0, 1), (-math.pi, math.pi), (-3.5, 1e6)]
    for bits in (8, 16, 32)
    for wrap in (False, True)
]


def holder(mark):
    return type(Schema)("Made", (Schema,), {"__annotations__": {"value": Annotated[float, mark]}})()


def samples(mark):
    random, width = Random(0), mark.max - mark.min
    spread = [random.uniform(mark.min - width, mark.max + width) for _ in range(20)]
    return [0, mark.min, mark.max, mark.max - width / 1e12, mark.min - width / 1e12, *spread]


def test_the_room_and_its_clients_hold_the_very_value_that_colyseus_would(decoders):
    kept, cases = [], []
    for mark in MARKS:
        stage = Stage(state := holder(mark))
        stage.join()
        kept.append([])
        for state.value in samples(mark):
            assert len(stage.patch().get(None, b"")) in (0, 1 + mark.bits // 8)
            kept[-1].append(state.value)
        stage.verify(decoders)
        mode = "wrap" if mark.wrap else "clamp"
        options = {"min": mark.min, "max": mark.max, "bits": mark.bits, "mode": mode}
        cases.append([options, samples(mark)])

    command = [require_sdks(), Path(__file__).with_name("quantize.mjs"), json.dumps(cases)]
    assert kept == json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


@pytest.mark.parametrize(("wrap", "value"), [(False, math.nan), (True, math.inf)])
def test_a_value_with_no_nearest_step_is_refused(wrap, value):
    with pytest.raises(ValueError, match=r"Made\.value is quantized, so it cannot be"):
        holder(Quantized(0, 1, wrap=wrap)).value = value


@pytest.mark.parametrize("arguments", [(1, 1), (0, math.inf), (math.nan, 1), (0, 1, 12)])
def test_a_scale_that_clients_would_refuse_is_refused(arguments):
    with pytest.raises(ValueError, match="Quantized"):
        Quantized(*arguments)
