import enum
import sys
from collections import OrderedDict, namedtuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from relica._core import delta as compiled
from relica.sim import delta as reference
from relica.sim.delta import DeltaDecoder
from relica.sim.exact import MAX_SAFE_INT
from relica.sim.plain import MAX_INT

# Few values, so that successive views share some; each is equal or close to another.
VALUES = [0, 1, -1, True, False, None, "", "1", "é🐉", 1 << 32, MAX_SAFE_INT, -MAX_SAFE_INT]
VALUES += [1 << 53, -1 << 63, 1 << 64, (1 << 64) + 1, MAX_INT, -MAX_INT]
WIDTHS = {0: 1, 1: 3, "1": 3, -MAX_SAFE_INT: 2, "empty": 0, "widest": 31}


@st.composite
def views(draw):
    chooser = draw(st.randoms(use_true_random=True))
    view, history = {}, []
    for _ in range(20):
        ids = chooser.choice([list(view), chooser.sample(list(WIDTHS), chooser.randrange(7))])
        view = {
            row_id: tuple(
                chooser.choice(VALUES) if chooser.random() < 0.2 else value
                for value in view.get(row_id, [0] * WIDTHS[row_id])
            )
            for row_id in ids
        }
        history.append(view)
    return history


@pytest.fixture(params=[reference, compiled], ids=["reference", "compiled"])
def encoder(request):
    return request.param.DeltaEncoder()


def typed(view):
    return {row_id: repr(values) for row_id, values in view.items()}


@settings(max_examples=60)
@given(views())
def test_both_encoders_send_the_same_rows(history):
    slow, fast = reference.DeltaEncoder(), compiled.DeltaEncoder()
    for view in history:
        assert repr(fast.encode(view)) == repr(slow.encode(view))
        assert repr(fast.keyframe()) == repr(slow.keyframe())


@settings(max_examples=60)
@given(views(), st.integers(0, 19))
def test_watchers_see_the_view_whenever_they_joined(history, join_tick):
    encoder, early, late = compiled.DeltaEncoder(), DeltaDecoder(), DeltaDecoder()
    for tick, view in enumerate(history):
        if tick == join_tick:
            late.apply([tick, True, encoder.keyframe(), []])
        frame = [tick, False, *encoder.encode(view)]
        assert typed(early.apply(frame)) == typed(view)
        if tick >= join_tick:
            assert typed(late.apply(frame)) == typed(view)
    assert early.tick == late.tick == 19


def test_a_row_is_its_id_a_bitmask_and_the_changed_values(encoder):
    assert encoder.encode({7: (10, "rat", 3), "sky": (1,)}) == (
        [[7, 0b111, 10, "rat", 3], ["sky", 0b1, 1]],
        [],
    )
    assert encoder.encode({7: (9, "rat", 4)}) == ([[7, 0b101, 9, 4]], ["sky"])


def test_equal_text_is_no_change_even_as_another_object(encoder):
    encoder.encode({"".join(["he", "ro"]): ("".join(["r", "at"]),)})
    assert encoder.encode({"hero": ("rat",)}) == ([], [])


def test_an_equal_large_integer_is_no_change_and_is_let_go_of(encoder):
    large = int("7" * 40)
    references = sys.getrefcount(large)
    assert encoder.encode({1: (large,)}) == ([[1, 1, large]], [])
    assert encoder.encode({1: (int("7" * 40),)}) == ([], [])
    assert sys.getrefcount(large) == references
    assert encoder.encode({1: (large + 1,)}) == ([[1, 1, large + 1]], [])


def test_the_widest_mask_fits_a_signed_32_bit_integer(encoder):
    rows, _ = encoder.encode({1: (0,) * 31})
    assert rows[0][1] == 0x7FFF_FFFF


def test_a_view_edited_in_place_is_compared_with_what_was_sent(encoder):
    view = {1: (5,)}
    encoder.encode(view)
    view[1] = (6,)
    assert encoder.keyframe() == [[1, 1, 5]]
    assert encoder.encode(view) == ([[1, 1, 6]], [])


def test_named_tuples_and_dict_subclasses_are_views_too(encoder):
    hero = namedtuple("Hero", "hp name")(3, "Ada")
    assert encoder.encode(OrderedDict(a=hero)) == ([["a", 0b11, 3, "Ada"]], [])


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({2: (0,) * 32}, r"view\[2\] has 32 fields, but a row holds 31"),
        ({2: (0, 0.5)}, r"view\[2\]\[1\] is 0.5, but a field must be an integer, a string"),
        ({2: (MAX_INT + 1,)}, r"view\[2\]\[0\] has more than 300 digits"),
        ({2: (-MAX_INT - 1,)}, r"view\[2\]\[0\] has more than 300 digits"),
        ({2: (10**5000,)}, r"view\[2\]\[0\] has more than 300 digits"),
        ({2: ([1],)}, r"view\[2\]\[0\] is \[1\]"),
        ({2: (enum.IntEnum("Kind", "RAT").RAT,)}, r"view\[2\]\[0\] is <Kind.RAT"),
        ({2: [1]}, r"view\[2\] must be a tuple, not list"),
        ({None: ()}, "view id None must be a string or an integer"),
        ({False: ()}, "view id False must be a string or an integer"),
        ({1 << 53: ()}, "view id 9007199254740992 must be"),
        ({"kept": (1, 2)}, r"view\['kept'\] had 1 fields and now has 2"),
    ],
)
def test_a_bad_view_is_refused_by_name_and_loses_nothing(encoder, bad, message):
    encoder.encode({1: (5,), "kept": (0,)})
    with pytest.raises(ValueError, match=message):
        encoder.encode({1: (6,), **bad})
    assert encoder.encode({1: (6,)}) == ([[1, 1, 6]], ["kept"])


def test_the_compiled_encoder_lets_go_of_every_string():
    name = "".join(["gob", "lin"])
    references = sys.getrefcount(name)
    encoder = compiled.DeltaEncoder()
    encoder.encode({name: (name, 1)})
    encoder.encode({1: (name,), name: (name, 2)})
    encoder.keyframe()
    for bad in (0.5,), ():
        with pytest.raises(ValueError, match="field"):
            encoder.encode({name: (name, *bad)})
    assert sys.getrefcount(name) == references + 3
    del encoder
    assert sys.getrefcount(name) == references


def test_a_keyframe_replaces_all_that_the_decoder_knew():
    decoder = DeltaDecoder()
    first = decoder.apply([1, True, [[1, 0b11, 5, 6]], []])
    assert decoder.apply([2, True, [[2, 0b1, 7]], []]) == {2: (7,)}
    assert first == {1: (5, 6)}


def test_the_decoder_refuses_a_change_to_fields_it_never_saw():
    with pytest.raises(ValueError, match="start at a keyframe"):
        DeltaDecoder().apply([1, False, [[1, 0b10, 5]], []])
