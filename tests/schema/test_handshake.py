"""What Unity's 0.17 decoder needs of the double handshake. No test runs that decoder."""

import pytest

from relica.protocol.primitives import decode_num, encode_num
from relica.schema import Schema
from relica.schema.encoder import StateEncoder
from tests.schema.stage import Stage


def declare(annotations, base=Schema):
    return type(Schema)("Made", (base,), {"__annotations__": annotations})


def skipped_like_unity(tail):
    """What is left once the first half is passed over: each `ff` must precede a 32-bit integer."""
    assert tail[0] in (0xCC, 0xCD, 0xCE)
    for offset, byte in enumerate(tail):
        if byte == 0xFF:
            number = decode_num(tail, offset + 1)[0]
            assert isinstance(number, int) and abs(number) < 2**31
            if number == 0:
                return tail[offset + 2 :]
    raise AssertionError("the root is never selected")


def assert_unity_reaches_its_half(state):
    encoder = StateEncoder(state)
    rest = skipped_like_unity(encoder.handshake(legacy=False))
    assert rest.removesuffix(b"\xff\x00") == encoder.handshake(legacy=True)


def test_collections_of_primitives_do_not_stop_unity():
    assert_unity_reaches_its_half(declare({"log": list[str], "scores": dict[str, int]})())


def test_no_length_of_either_half_stops_unity():
    lengths = set()
    for size in range(1, 600):
        state = declare({"f" * size: list[str]})()
        assert_unity_reaches_its_half(state)
        lengths.add(len(StateEncoder(state).handshake(legacy=True)) + 2)

    assert any(b"\xff" in encode_num(length) for length in lengths)


@pytest.mark.parametrize(("classes", "fields"), [(5, 60), (520, 1)])
def test_many_fields_and_classes_stop_no_decoder(decoders, classes, fields):
    base = declare({})
    kinds = [declare({f"f{n}": int for n in range(fields)}, base) for _ in range(classes)]
    kinds += [declare({"held": kind | None}, kind) for kind in kinds[253:256]]
    state = declare({"things": list[base]})(things=[kind() for kind in kinds])
    stage = Stage(state)
    stage.join(), stage.join()

    assert_unity_reaches_its_half(state)
    stage.verify(decoders)
