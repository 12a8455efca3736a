# cython: language_level=3, auto_pickle=False
"""Twins of the hunt's commonest shapes. They only say yes or no; the reference says why."""

cimport cython


cdef class Shape:
    cpdef bint fits(self, value, dict tables) except -1:
        raise NotImplementedError


@cython.final
cdef class integer(Shape):
    cdef object low, high

    def __cinit__(self, low, high):
        self.low, self.high = low, high

    cpdef bint fits(self, value, dict tables) except -1:
        return type(value) is int and self.low <= value <= self.high


@cython.final
cdef class one_of(Shape):
    cdef frozenset choices

    def __cinit__(self, *choices):
        self.choices = frozenset(choices)

    cpdef bint fits(self, value, dict tables) except -1:
        return type(value) is str and value in self.choices


@cython.final
cdef class reference(Shape):
    cdef str table

    def __cinit__(self, table):
        self.table = table

    cpdef bint fits(self, value, dict tables) except -1:
        return type(value) is str and value in tables[self.table]


@cython.final
cdef class list_of(Shape):
    cdef Shape entry
    cdef Py_ssize_t shortest, longest
    cdef str unique

    def __cinit__(self, entry, shortest, longest, unique=""):
        self.entry = as_shape(entry)
        self.shortest, self.longest, self.unique = shortest, longest, unique

    cpdef bint fits(self, value, dict tables) except -1:
        if type(value) is not list or not self.shortest <= len(value) <= self.longest:
            return False
        for entry in <list>value:
            if not self.entry.fits(entry, tables):
                return False
        if not self.unique or len(value) < 2:
            return True
        return len({entry[self.unique] for entry in <list>value}) == len(value)


@cython.final
cdef class mapping(Shape):
    cdef Shape key, entry
    cdef dict exceptions

    def __cinit__(self, key_shape, value_shape, **exceptions):
        self.key, self.entry = as_shape(key_shape), as_shape(value_shape)
        self.exceptions = {key: as_shape(shape) for key, shape in exceptions.items()}

    cpdef bint fits(self, value, dict tables) except -1:
        if type(value) is not dict:
            return False
        for key, entry in (<dict>value).items():
            if not self.key.fits(key, tables):
                return False
            if not (<Shape>self.exceptions.get(key, self.entry)).fits(entry, tables):
                return False
        return True


@cython.final
cdef class record(Shape):
    cdef dict fields

    def __cinit__(self, fields):
        self.fields = {key: as_shape(shape) for key, shape in fields.items()}

    cpdef bint fits(self, value, dict tables) except -1:
        if type(value) is not dict or len(value) != len(self.fields):
            return False
        for key, entry in (<dict>value).items():
            shape = self.fields.get(key)
            if shape is None or not (<Shape>shape).fits(entry, tables):
                return False
        return True


@cython.final
@cython.internal
cdef class Borrowed(Shape):
    """A shape of the reference's, which raises on a mismatch."""

    cdef object check

    def __cinit__(self, check):
        self.check = check

    cpdef bint fits(self, value, dict tables) except -1:
        try:
            self.check(value, tables)
        except Exception:
            return False
        return True


cdef Shape as_shape(shape):
    return shape if isinstance(shape, Shape) else Borrowed(shape)
