# cython: language_level=3, auto_pickle=False
"""The kinds of primitive value: what each accepts, and how it is written."""

from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_AsUnsignedLongLongMask
from cpython.number cimport PyIndex_Check, PyNumber_Index
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_FromObject
from libc.float cimport FLT_MAX
from libc.math cimport fabs, floor, fmod, isinf, isnan

from relica._core.schema.buffer cimport Buffer, append_fixed, append_float32

from numbers import Real

cdef enum:
    SHARED_INTS = 4096

# Equal small ints share one object. A large state then has fewer, and they stay in the cache.
small_ints = tuple(range(SHARED_INTS))


cdef class Kind:
    """Accepts anything. `label` names the field in errors; `wire` names the type to clients."""

    def __init__(self, str label, str wire=""):
        self.label = label
        self.wire = wire

    cdef object check(self, object value, object holder):
        """The value as it will be stored in `holder`, which is exactly what clients decode."""
        return value

    cdef int write(self, Buffer out, object value) except -1:
        raise TypeError(f"{self.label} holds {value!r}, which was put there unchecked")

    cdef object node_of(self, object value):
        """For a kind that has a `cls`: the object that clients know this value as."""
        return value

    cdef object wrong_type(self, object value, str wanted):
        found = "None" if value is None else type(value).__name__
        return TypeError(f"{self.label} must be {wanted}, not {found}")


cdef class IntKind(Kind):
    """A width of 0 means the variable-length `number`."""

    cdef int width
    cdef long long low
    cdef unsigned long long high

    def __init__(self, str label, str wire, int width, low, high):
        super().__init__(label, wire)
        self.width, self.low, self.high = width, low, high
        self.int_width = width if high < 2**63 else 0
        self.shared_ints = min(high + 1, SHARED_INTS) if low <= 0 else 0

    cdef object check(self, object value, object holder):
        if type(value) is not int:
            if isinstance(value, bool) or not PyIndex_Check(value):
                raise self.wrong_type(value, "an int")
            return self.check(PyNumber_Index(value), holder)
        cdef int overflow
        cdef long long small = PyLong_AsLongLongAndOverflow(value, &overflow)
        if overflow:
            if 0 < value <= self.high:
                return value
        elif small >= self.low and (small < 0 or <unsigned long long>small <= self.high):
            return small_ints[small] if 0 <= small < SHARED_INTS else value
        found = value if value.bit_length() <= 128 else f"an int of {value.bit_length()} bits"
        raise ValueError(f"{self.label} must be from {self.low} to {self.high}, not {found}")

    cdef int write(self, Buffer out, object value) except -1:
        if self.width:
            return append_fixed(out, PyLong_AsUnsignedLongLongMask(value), self.width)
        return out.number(<long long>value)


cdef class FloatKind(Kind):
    """A width of 0 means the variable-length `number`."""

    cdef int width

    def __init__(self, str label, str wire, int width):
        super().__init__(label, wire)
        self.width, self.is_float32 = width, width == 4

    cdef object check(self, object value, object holder):
        if type(value) is not float:
            return self.check(self.convert(value), holder)
        if self.width != 4:
            return value
        cdef double exact = value
        if fabs(exact) > FLT_MAX and not isinf(exact):
            raise ValueError(f"{self.label} is a float32, too small a type for {value}")
        return value if <float>exact == exact else <double><float>exact

    cdef object convert(self, object value):
        if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Real)):
            raise self.wrong_type(value, "a float")
        try:
            return float(value)
        except OverflowError:
            raise ValueError(f"{self.label} was given a number too large for a float") from None

    cdef int write(self, Buffer out, object value) except -1:
        if self.width == 4:
            return append_float32(out, value)
        return out.float64(value) if self.width else out.number(value)


cdef class Scale:
    """Even steps from `min` to `max`, numbered from 0. With `wrap`, `max` is step 0 again."""

    cdef readonly double min, max
    cdef readonly int bits
    cdef readonly bint wrap
    cdef double steps

    def __init__(self, double low, double high, int bits, bint wrap):
        self.min, self.max, self.bits, self.wrap = low, high, bits, wrap
        # As clients count them. A range that is even about zero gives one up, to have zero.
        self.steps = 2.0 ** bits - (0 if wrap else 2 if low == -high else 1)

    cpdef long long step_of(self, double value) except -1:
        cdef double width = self.max - self.min, along = value - self.min
        along = fmod(along, width) if self.wrap else min(max(along, 0), width)
        if isnan(value) or isnan(along):
            raise ValueError(f"{value} is not near any step")
        cdef double step = floor((along + width if along < 0 else along) / width * self.steps + 0.5)
        return 0 if self.wrap and step == self.steps else <long long>step

    cpdef double value_of(self, long long step) except? -1:
        return self.min + step / self.steps * (self.max - self.min)


cdef class QuantizedKind(FloatKind):
    """A float that is kept, and sent, as the nearest step of a scale."""

    def __init__(self, str label, Scale scale not None):
        super().__init__(label, "quantized", 8)
        self.quantized = scale

    cdef object check(self, object value, object holder):
        cdef Scale scale = <Scale>self.quantized
        cdef double exact = value if type(value) is float else self.convert(value)
        if isnan(exact) or (scale.wrap and isinf(exact - scale.min)):
            raise ValueError(f"{self.label} is quantized, so it cannot be {value}")
        return scale.value_of(scale.step_of(exact))

    cdef int write(self, Buffer out, object value) except -1:
        cdef Scale scale = <Scale>self.quantized
        return append_fixed(out, scale.step_of(value), scale.bits // 8)


cdef class BoolKind(Kind):
    """Colyseus's `boolean`."""

    cdef object check(self, object value, object holder):
        if value is True or value is False:
            return value
        raise self.wrong_type(value, "a bool")

    cdef int write(self, Buffer out, object value) except -1:
        return append_fixed(out, value is True, 1)


cdef class StrKind(Kind):
    """Colyseus's `string`."""

    cdef object check(self, object value, object holder):
        if not isinstance(value, str):
            raise self.wrong_type(value, "a str")
        cdef Py_ssize_t size
        text = value if type(value) is str else PyUnicode_FromObject(value)
        try:
            PyUnicode_AsUTF8AndSize(text, &size)
        except UnicodeEncodeError:
            raise ValueError(f"{self.label} cannot hold a lone surrogate") from None
        return text

    cdef int write(self, Buffer out, object value) except -1:
        return out.string(value)


cdef class ChoiceKind(Kind):
    """A primitive limited to the members of an enum or a Literal."""

    cdef Kind base
    cdef dict choices

    def __init__(self, Kind base, choices):
        super().__init__(base.label, base.wire)
        self.base = base
        self.choices = {base.check(choice, None): choice for choice in choices}

    cdef object check(self, object value, object holder):
        value = self.base.check(value, holder)
        if value not in self.choices:
            raise ValueError(f"{self.label} must be one of {list(self.choices)}, not {value!r:.80}")
        return self.choices[value]

    cdef int write(self, Buffer out, object value) except -1:
        return self.base.write(out, value)
