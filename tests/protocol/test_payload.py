import json
import random
import struct
import subprocess
from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from relica.protocol.codes import ProtocolError
from relica.protocol.payload import decode_payload, encode_payload
from relica.protocol.records import decode_with_records
from tests.support.sdk import SDK_DIRECTORY, require_sdks

CAPTURED = {
    "d4 72 40 92 a1 78 a1 79 01 02": {"x": 1, "y": 2},
    "d4 72 40 90": {},
    "93 d4 72 40 91 a1 78 01 40 02 d4 72 41 91 a1 79 40 03": [{"x": 1}, {"x": 2}, {"y": {"x": 3}}],
    "93 40 d4 72 41 90 7f": [64, {}, 127],
    "d4 72 40 91 a1 78 40 cc 40": {"x": {"x": 64}},
    "93 d4 72 40 90 d4 72 40 91 a1 78 01 40 02": [{}, {"x": 1}, {"x": 2}],
    "cb 3f f8 00 00 00 00 00 00": 1.5,
    "cb 42 78 bc fe 56 80 00 00": 1_700_000_000_000,
    "91 d4 00 00": [None],
    "d4 ff ff": None,
    "d6 ff 00 00 00 01": datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC),
    "d3 ff ff ff ff ff ff ff ff": -1,
    "c4 02 01 02": b"\1\2",
    "81 01 02": {1: 2},
    "a4 61 ed a0 80": "a\ufffd",
    "": None,
}

safe_integers = st.integers(-(2**53) + 1, 2**53 - 1)
values = st.recursive(
    st.none()
    | st.booleans()
    | safe_integers
    | st.floats(allow_nan=False)
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.integers(0, 300), inner),
    max_leaves=20,
)


@pytest.mark.parametrize(("captured", "value"), CAPTURED.items())
def test_what_the_sdks_send_is_read(captured, value):
    assert repr(decode_payload(bytes.fromhex(captured))) == repr(value)


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("92 01", "ends too early"),
        ("dd ff ff ff ff", "ends too early"),
        ("db ff ff ff ff", "ends too early"),
        ("01 02", "bytes after"),
        ("c1", "not MessagePack"),
        ("d4 05 00", "extension 5"),
        ("d4 72 40 91 01 01", "malformed record"),
        ("d4 72 40 d4 72 40", "malformed record"),
        ("81 80 01", "key of a map"),
        ("c7 0c ff 00 00 00 00 7f ff ff ff ff ff ff ff", "date"),
    ],
)
def test_a_broken_payload_is_refused_with_its_cause(broken, cause):
    with pytest.raises(ProtocolError, match=cause):
        decode_payload(bytes.fromhex(broken))


@pytest.mark.parametrize("level", ["91", "81 01", "dc 00 01", "d4 72 40 91 a1 78"])
def test_nesting_is_allowed_up_to_the_limit_and_no_further(level):
    assert decode_payload(bytes.fromhex(level) * 32 + b"\1")
    for depth in (33, 100_000):
        with pytest.raises(ProtocolError, match="nested more than 32"):
            decode_payload(bytes.fromhex(level) * depth + b"\1")


@given(values)
def test_both_readers_give_back_what_was_written(value):
    data = encode_payload(value)
    assert decode_payload(data) == decode_with_records(data, 32) == value


def test_integers_that_javascript_can_hold_are_never_sent_as_bigint():
    lookalike = b"\xcf\x00\x00" * 100
    when = datetime(1900, 1, 1, tzinfo=UTC)
    sent = [lookalike, "x" * 40, when, 2**32, {"at": -(2**31) - 1}, 2**32 - 1, 2**53, 1.5]
    expected = [*sent[:3], 2.0**32, {"at": -(2.0**31) - 1}, *sent[5:]]
    assert encode_payload(sent) == msgspec.msgpack.encode(expected)


@pytest.mark.parametrize("size", [0, 1, 2, 4, 8, 16, 17, 31, 32, 255, 256, 65536])
def test_wide_integers_are_found_after_a_value_of_any_kind_and_size(size):
    lookalike = (b"\xcf\x00\x00\xd3\xff\xff" * size)[:size]
    before = [lookalike, "\u03c0" * size, msgspec.msgpack.Ext(5, lookalike), [0xCF] * size]
    before += [dict.fromkeys(range(size), 0xD3), -size, 0xCF00 * size // 2, size / 7]
    edges = [2**53 - 1, 1 - 2**53]
    kept = [2**53, -(2**53), 2**64 - 1, -(2**63)]
    for value in before:
        expected = msgspec.msgpack.encode([value, *map(float, edges), *kept])
        assert encode_payload([value, *edges, *kept]) == expected


@pytest.mark.parametrize("seed", range(4))
def test_mutated_payloads_give_a_value_or_a_protocol_error_whichever_reader_takes_them(seed):
    dice = random.Random(seed)
    samples = [bytes.fromhex(captured) for captured in CAPTURED] + [b"\x82\x91\1\2\xa1k\x90"]
    accepted = 0
    for _ in range(10_000):
        data = bytearray(b"".join(dice.choices(samples, k=dice.randint(1, 2))))
        for _ in range(dice.randint(1, 3)):
            start = dice.randint(0, len(data))
            data[start : start + dice.randint(0, 2)] = dice.randbytes(dice.randint(0, 2))
        data = bytes(data) or b"\0"
        try:
            value = decode_payload(data)
        except ProtocolError:
            with pytest.raises((ProtocolError, IndexError, struct.error)):
                decode_with_records(data, 32)
            continue
        accepted += 1
        assert repr(value) == repr(decode_with_records(data, 32)), data.hex(" ")
        encode_payload(value)
    assert 500 < accepted < 9_500


def random_json(dice, depth):
    kind = dice.randrange(6 if depth else 4)
    if kind == 4:
        return [random_json(dice, depth - 1) for _ in range(dice.randrange(20))]
    if kind == 5:
        keys = dice.sample("abcdefghijklmnopqrstuvwxyz", dice.choice([0, 1, 1, 2, 18]))
        return {key: random_json(dice, depth - 1) for key in keys}
    wide = dice.randrange(-(2**52), 2**52) >> dice.randrange(52)
    return [dice.randrange(200), wide, dice.random(), "é🙂" * dice.randrange(9)][kind]


@pytest.mark.parametrize("library", ["msgpackr", "@colyseus/msgpackr"])
def test_the_sdks_own_library_reads_ours_and_we_read_its_records(library):
    require_sdks()
    dice = random.Random(library)
    sent = [[random_json(dice, 3) for _ in range(100)] for _ in range(5)]
    script = f"""
        const {{ Packr, unpack }} = require({json.dumps(library)});
        const packr = new Packr();
        for (const line of require("fs").readFileSync(0, "utf8").split("\\n")) {{
            const value = JSON.parse(JSON.stringify(unpack(Buffer.from(line, "hex"))));
            console.log(packr.pack(value).toString("hex"));
        }}"""
    lines = "\n".join(encode_payload(value).hex() for value in sent)
    echoed = subprocess.check_output(
        ["node", "-e", script], input=lines, text=True, cwd=SDK_DIRECTORY
    ).split()
    assert max(line.count("d472") for line in echoed) > 64, "record ids must have been reused"
    assert [decode_payload(bytes.fromhex(line)) for line in echoed] == sent
