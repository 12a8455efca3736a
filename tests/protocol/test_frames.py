import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relica.protocol import frames
from relica.protocol.codes import FrameCode, ProtocolError, ResponseStatus
from relica.protocol.frames import parse_frame
from relica.protocol.primitives import decode_num, decode_str, encode_num, encode_str


@pytest.mark.parametrize(
    ("frame", "captured"),
    [
        (frames.error_frame(1234, "boo"), "0b cd d2 04 a3 62 6f 6f"),
        (frames.data_frame("hello", 1), "0d a5 68 65 6c 6c 6f 01"),
        (frames.data_frame(300, 1), "0d cd 2c 01 01"),
        (frames.data_frame("a"), "0d a1 61"),
        (frames.data_frame("a", None), "0d a1 61 c0"),
        (frames.bytes_frame("b", b"\1\2\3"), "11 a1 62 01 02 03"),
        (frames.response_frame(1, ResponseStatus.REFUSAL, "no"), "16 01 01 a2 6e 6f"),
        (frames.join_frame("t", "none"), "0a 01 74 04 6e 6f 6e 65"),
    ],
)
def test_frames_are_those_a_colyseus_server_sends(frame, captured):
    assert frame.hex(" ") == captured


@pytest.mark.parametrize(
    ("captured", "parsed"),
    [
        ("0c 00", (FrameCode.LEAVE_ROOM, "", b"", None)),
        ("0d cd 2c 01 01", (FrameCode.ROOM_DATA, 300, b"\1", None)),
        ("11 a1 62 01 02", (FrameCode.ROOM_DATA_BYTES, "b", b"\1\2", None)),
        ("15 00 a3 61 73 6b 01", (FrameCode.REQUEST, "ask", b"\1", 0)),
    ],
)
def test_frames_of_the_sdks_are_understood(captured, parsed):
    assert parse_frame(bytes.fromhex(captured)) == parsed


@pytest.mark.parametrize("broken", ["", "0d", "0d a0", "0d a5 68", "0d c0", "15 00", "53 80", "0e"])
def test_a_broken_frame_is_a_protocol_error(broken):
    with pytest.raises(ProtocolError):
        parse_frame(bytes.fromhex(broken))


def test_an_empty_type_is_never_sent():
    with pytest.raises(ValueError, match="empty"):
        frames.data_frame("")


@given(st.integers(-(2**53), 2**53) | st.floats(allow_nan=False))
def test_numbers_survive_a_round_trip(number):
    data = encode_num(number)
    assert decode_num(b"\0" + data, 1) == (number, 1 + len(data))


@pytest.mark.parametrize("size", [0, 31, 32, 255, 256, 65535, 65536])
def test_strings_survive_a_round_trip_at_each_change_of_prefix(size):
    text = "é" * (size // 2) + "x" * (size % 2)
    data = encode_str(text)
    assert decode_str(data, 0) == (text, len(data))


@given(st.sampled_from([b"\x0d", b"\x11", b"\x15", b""]), st.binary(max_size=12))
def test_any_bytes_give_a_frame_or_a_protocol_error(start, rest):
    with contextlib.suppress(ProtocolError):
        code, first = parse_frame(start + rest).code, (start + rest)[0]
        assert code == (FrameCode.INPUT if first in (19, 20, 19 + 128, 20 + 128) else first)
