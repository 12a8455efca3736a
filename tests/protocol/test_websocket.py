import re
import zlib
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relica.protocol.codes import ProtocolError
from relica.protocol.extensions import answer_offers
from relica.protocol.websocket import (
    BINARY,
    CLOSE,
    CONTINUATION,
    PING,
    FrameError,
    FrameReader,
    close_frame,
    deflated_frame,
    frame,
)
from tests.server.wire import client_frame, deflate


def pieces(data, cuts):
    return [data[a:b] for a, b in pairwise([0, *sorted(cuts), None])]


def read(chunks, limit=1000, deflates=True):
    reader = FrameReader(limit, deflates)
    return [found for chunk in chunks for found in reader.feed(chunk) if found[0] != CONTINUATION]


def test_the_examples_of_rfc_6455_and_7692_read_and_write():
    assert read([bytes.fromhex("818537fa213d7f9f4d5158")]) == [(1, b"Hello")]
    assert read([client_frame(bytes.fromhex("f248cdc9c90700"), deflated=True)]) == [(2, b"Hello")]
    assert frame(bytes(256))[:4] == bytes.fromhex("827e0100")
    assert frame(bytes(65536))[:10] == bytes.fromhex("827f0000000000010000")


cuts = st.lists(st.integers(0, 400), max_size=6)
payloads = st.builds(lambda data, times: data * times, st.binary(max_size=40), st.integers(1, 8))


@given(st.lists(st.tuples(payloads, st.booleans(), cuts), max_size=4), cuts)
def test_messages_survive_deflating_fragmenting_and_any_split_by_tcp(messages, tcp_cuts):
    stream, expected = b"", []
    for payload, deflated, fragment_cuts in messages:
        first, *rest = pieces(deflate(payload) if deflated else payload, fragment_cuts)
        stream += client_frame(first, final=not rest, deflated=deflated)
        for n, fragment in enumerate(rest, 1):
            stream += client_frame(b"hi", PING) + client_frame(fragment, 0, final=n == len(rest))
            expected.append((PING, b"hi"))
        expected.append((BINARY, payload))

    assert read(pieces(stream, tcp_cuts)) == expected


noise = st.builds(client_frame, st.binary(), st.integers(0, 63), st.booleans(), st.booleans())


@given(st.lists(noise | st.binary()))
def test_noise_raises_nothing_but_a_frame_error(chunks):
    with suppress(FrameError):
        assert all(len(payload) <= 1000 for _, payload in read(chunks))


@pytest.mark.parametrize(
    ("stream", "code"),
    [
        pytest.param(frame(b"unmasked"), 1002, id="unmasked"),
        pytest.param(client_frame(b"", 3), 1002, id="unknown opcode"),
        pytest.param(client_frame(b"", 0x22), 1002, id="reserved bit"),
        pytest.param(client_frame(b"", CONTINUATION), 1002, id="continuing nothing"),
        pytest.param(client_frame(b"", final=False) * 2, 1002, id="interleaved messages"),
        pytest.param(client_frame(b"", PING, final=False), 1002, id="fragmented ping"),
        pytest.param(client_frame(bytes(126), CLOSE), 1002, id="long control frame"),
        pytest.param(client_frame(b"\xff\xff", deflated=True), 1002, id="bad deflate"),
        pytest.param(client_frame(deflate(bytes(range(99)))[:50], deflated=True), 1002, id="cut"),
        pytest.param(client_frame(b"\x03\x00" * 99, deflated=True), 1002, id="many final blocks"),
        pytest.param(b"\x82\xfe\x00\x7d", 1002, id="length in too many bytes"),
        pytest.param(b"\x82\xff\x80" + bytes(7), 1002, id="length with its top bit"),
        pytest.param(client_frame(bytes(1001))[:4], 1009, id="too large, by its header alone"),
        pytest.param(client_frame(deflate(bytes(500_000)), deflated=True), 1009, id="inflates"),
        pytest.param(
            client_frame(bytes(600), final=False) + client_frame(bytes(401), 0), 1009, id="adds up"
        ),
    ],
)
def test_a_bad_frame_gets_the_close_code_of_its_fault(stream, code):
    with pytest.raises(FrameError) as caught:
        read([stream])
    assert caught.value.code == code


def test_deflate_that_was_not_agreed_is_refused():
    with pytest.raises(FrameError):
        read([client_frame(deflate(b"hello"), deflated=True)], deflates=False)


def test_what_deflate_cannot_shrink_goes_plain():
    assert deflated_frame(bytes(range(256))) == frame(bytes(range(256)))


def test_a_long_close_reason_is_cut_between_characters():
    assert close_frame(4002, "é" * 100)[4:].decode() == "é" * 61


def test_a_message_goes_on_after_a_final_block():
    text = b"said twice, and so the second time by reference"
    first, second = zlib.compressobj(wbits=-15), zlib.compressobj(wbits=-15, zdict=text)
    finished = first.compress(text) + first.flush()
    more = (second.compress(text) + second.flush(zlib.Z_SYNC_FLUSH))[:-4]
    for tail, expected in ((b"", text), (b"\x00", text), (more, text * 2)):
        assert read([client_frame(finished + tail, deflated=True)]) == [(BINARY, expected)]


AGREED = "permessage-deflate; server_no_context_takeover; client_no_context_takeover"


@pytest.mark.parametrize(
    ("offers", "answer"),
    [
        ("", None),
        ("d", AGREED),
        ('d ; client_max_window_bits = "1\\0"; server_no_context_takeover', AGREED),
        ("d; server_max_window_bits=15", f"{AGREED}; server_max_window_bits=15"),
        ("d; server_max_window_bits=10, other; a=b, d", AGREED),
        ("d; server_max_window_bits=10", None),
        ("d; server_max_window_bits", None),
        ("d; client_max_window_bits=7", None),
        ("d; client_max_window_bits=08", None),
        ("d; client_no_context_takeover=1", None),
        ("d; client_no_context_takeover; client_no_context_takeover", None),
        ("d; unknown", None),
        ("d-2", None),
    ],
)
def test_only_an_offer_of_deflate_that_can_be_kept_is_accepted(offers, answer):
    assert answer_offers(re.sub(r"\bd\b", "permessage-deflate", offers)) == answer


@pytest.mark.parametrize("offers", ["a;", "a=b", "a; b=", 'a; b="c d"', "a b", "é"])
def test_a_malformed_offer_is_an_error(offers):
    with pytest.raises(ProtocolError):
        answer_offers(offers)
