# cython: language_level=3, auto_pickle=False, boundscheck=False, wraparound=False
"""The usual paths of relica.sim.shapes and relica.sim.records, which are the reference.

Each walker leaves to its shape whatever is rare. It does not say where data is wrong, so after
an exception the caller asks the shape.
"""

cimport cython
from cpython.dict cimport PyDict_SetItem
from cpython.long cimport PyLong_FromVoidPtr
from cpython.object cimport Py_TYPE, PyObject, PyObject_GetAttr, PyTypeObject

cdef extern from "Python.h":
    Py_ssize_t Py_REFCNT(PyObject*)

cdef extern from *:
    """
    #include <structmember.h>
    static Py_ssize_t slot_offset(PyTypeObject *kind, PyObject *member) {
        if (kind->tp_getattro != PyObject_GenericGetAttr || !Py_IS_TYPE(member, &PyMemberDescr_Type)
            || !PyType_IsSubtype(kind, PyDescr_TYPE(member))) return 0;
        PyMemberDef *slot = ((PyMemberDescrObject *)member)->d_member;
        return slot->type == T_OBJECT_EX ? slot->offset : 0;
    }
    """
    Py_ssize_t slot_offset(PyTypeObject* kind, object member)

cdef enum:
    MAX_DEPTH = 200  # Of the C stack. The shape takes anything deeper.


cdef class Walker:
    """On its own, it passes scalars and asks its shape about all else."""

    cdef object shape
    cdef tuple plain
    cdef object likeliest

    def __init__(self, shape):
        self.shape = shape
        self.plain = tuple(shape.plain)
        self.likeliest = self.plain[0] if self.plain else None

    def load(self, data):
        return loaded(self, data, 0)

    def dump(self, value, set seen not None):
        return dumped(self, value, seen, 0)

    cdef load_other(self, data, int depth):
        return self.shape.load(data)

    cdef dump_other(self, value, set seen, int depth):
        return self.shape.dump(value, seen)


cdef inline bint is_plain(Walker walker, value) noexcept:
    if <void*>Py_TYPE(value) == <void*>walker.likeliest:
        return True
    for kind in walker.plain:
        if type(value) is kind:
            return True
    return False


cdef inline loaded(Walker walker, data, int depth):
    if is_plain(walker, data):
        return data
    return walker.load_other(data, depth + 1) if depth < MAX_DEPTH else walker.shape.load(data)


cdef inline dumped(Walker walker, value, set seen, int depth):
    if is_plain(walker, value):
        return value
    if depth < MAX_DEPTH:
        return walker.dump_other(value, seen, depth + 1)
    return walker.shape.dump(value, seen)


cdef inline bint is_alone(value) noexcept:
    """Whether only its parent and the walk refer to it, so that it cannot be in two places."""
    return Py_REFCNT(<PyObject*>value) <= 2


cdef inline bint is_new(value, set seen) except -1:
    if is_alone(value):
        return True
    cdef Py_ssize_t before = len(seen)
    seen.add(PyLong_FromVoidPtr(<void*>value))
    return len(seen) > before


@cython.final
cdef class ListWalker(Walker):
    """Loads and dumps a list of one shape."""

    cdef Walker item

    def __init__(self, shape, Walker item not None):
        super().__init__(shape)
        self.item = item

    cdef load_other(self, data, int depth):
        if type(data) is not list:
            return self.shape.load(data)
        return [loaded(self.item, each, depth) for each in <list>data]

    cdef dump_other(self, value, set seen, int depth):
        if type(value) is not list or not is_new(value, seen):
            return self.shape.dump(value, seen)
        return [dumped(self.item, each, seen, depth) for each in <list>value]


@cython.final
cdef class TableWalker(Walker):
    """For a dict whose keys are declared as `str`."""

    cdef Walker item

    def __init__(self, shape, Walker item not None):
        super().__init__(shape)
        self.item = item

    cdef load_other(self, data, int depth):
        if not is_table(data):
            return self.shape.load(data)
        return {key: loaded(self.item, each, depth) for key, each in (<dict>data).items()}

    cdef dump_other(self, value, set seen, int depth):
        if not is_table(value) or not is_new(value, seen):
            return self.shape.dump(value, seen)
        return {key: dumped(self.item, each, seen, depth) for key, each in (<dict>value).items()}


cdef inline bint is_table(value) except -1:
    if type(value) is not dict:
        return False
    for key in <dict>value:
        if type(key) is not str:
            return False
    return True


@cython.final
cdef class EitherWalker(Walker):
    """Loads and dumps a union, by the member that the value's type picks."""

    cdef dict by_data, by_value

    def __init__(self, shape, list members not None):
        super().__init__(shape)
        cdef Walker each
        self.by_data = {kind: each for each in members for kind in each.shape.data_types}
        self.by_value = {kind: each for each in members for kind in each.shape.value_types}

    cdef load_other(self, data, int depth):
        return loaded(<Walker>self.by_data[type(data)], data, depth)

    cdef dump_other(self, value, set seen, int depth):
        return dumped(<Walker>self.by_value[type(value)], value, seen, depth)


@cython.final
@cython.internal
cdef class Field:
    """One field of a `RecordWalker`'s class."""

    cdef str name
    cdef Walker walker
    cdef Py_ssize_t offset  # Of its slot in an object, or 0 if it has to be looked up.


@cython.final
cdef class RecordWalker(Walker):
    """Loads and dumps a dataclass."""

    cdef object kind
    cdef bint is_frozen, has_dict, is_positional
    cdef dict blank
    cdef list fields

    def __init__(self, shape):
        super().__init__(shape)
        self.kind, self.is_frozen = shape.kind, shape.is_frozen
        self.has_dict, self.is_positional = shape.has_dict, shape.is_positional
        self.blank, self.fields = {}, []

    def add(self, str name, Walker walker not None):
        """Fields come afterwards, since a class may hold its own kind."""
        cdef Field field = Field()
        field.name, field.walker = name, walker
        field.offset = slot_offset(<PyTypeObject*>self.kind, getattr(self.kind, name, None))
        self.blank[name] = None
        self.fields.append(field)

    cdef load_other(self, data, int depth):
        if type(data) is not dict or len(<dict>data) != len(self.fields):
            return self.shape.load(data)
        cdef list values = [
            loaded((<Field>each).walker, (<dict>data)[(<Field>each).name], depth)
            for each in self.fields
        ]
        if self.is_positional:
            return self.kind(*values)
        return self.kind(**dict(zip(self.blank, values)))

    cdef dump_other(self, value, set seen, int depth):
        cdef Field field
        cdef PyObject* slot
        cdef char* start = <char*><PyObject*>value
        if (
            type(value) is not self.kind
            or (self.has_dict and not self.has_only_fields(value.__dict__))
            # A frozen one may be in two places, and then so is each list in it.
            or not (is_alone(value) if self.is_frozen else is_new(value, seen))
        ):
            return self.shape.dump(value, seen)
        cdef dict data = self.blank.copy()
        for each in self.fields:
            field = <Field>each
            slot = (<PyObject**>(start + field.offset))[0] if field.offset else NULL
            item = <object>slot if slot else PyObject_GetAttr(value, field.name)
            if not is_plain(field.walker, item):
                item = dumped(field.walker, item, seen, depth)
            PyDict_SetItem(data, field.name, item)
        return data

    cdef bint has_only_fields(self, dict attributes) except -1:
        for name in attributes:
            if name not in self.blank:
                return False
        return True
