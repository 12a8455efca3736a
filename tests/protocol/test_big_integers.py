from dataclasses import dataclass
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relica.protocol.codes import ProtocolError
from relica.protocol.payload import decode_payload, encode_payload
from relica.sim.plain import MAX_INT


@dataclass
class Purse:
    gold: int
    seal: bytes


@given(st.integers(-MAX_INT, MAX_INT))
def test_an_integer_comes_back_whole(number):
    assert decode_payload(encode_payload([number, MAX_INT])) == [number, MAX_INT]


def test_what_is_beside_a_big_integer_is_encoded_as_it_is_without():
    rest = {"at": datetime(2030, 1, 1, tzinfo=UTC), 1: (True, 2**40, 2**60, {0.5}, Purse(1, b"x"))}
    assert encode_payload([rest, 1 << 64]).startswith(b"\x92" + encode_payload(rest))
    assert decode_payload(encode_payload(Purse(1 << 64, b"x"))) == {"gold": 1 << 64, "seal": b"x"}


def test_what_cannot_be_sent_is_named():
    with pytest.raises(OverflowError, match=r"payload.gold\[1\] has more than 300 digits"):
        encode_payload({"gold": [MAX_INT, -MAX_INT - 1]})
    with pytest.raises(OverflowError, match="more than 300 digits"):
        encode_payload(Purse(10**5000, b""))
    with pytest.raises(TypeError, match=r"payload\[1\] is of type object"):
        encode_payload([MAX_INT, object()])


def test_a_client_cannot_send_more_than_300_digits():
    with pytest.raises(ProtocolError, match="more than 300 digits"):
        decode_payload(b"\xc7\x7d\x42" + (MAX_INT + 1).to_bytes(0x7D))
