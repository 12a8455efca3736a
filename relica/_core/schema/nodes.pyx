# cython: language_level=3, auto_pickle=False
"""State objects and their fields: assignment that checks the value and tells the watchers."""

cimport cython
from cpython.dict cimport PyDict_GetItem
from cpython.float cimport PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cpython.long cimport PyLong_AsLongAndOverflow, PyLong_CheckExact
from cpython.object cimport PyObject, PyObject_GenericSetAttr, PyObject_TypeCheck, PyTypeObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport uint64_t

from relica._core.schema.kinds cimport Kind, same, small_ints

from types import MemberDescriptorType

cdef enum:
    CACHE_LINE = 64


cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        Py_ssize_t offset

    ctypedef struct PyMemberDescrObject:
        PyMemberDef* d_member


cdef class Watcher:
    """Hears how one object or collection changes. There is one, chained, per room that shows it.

    Notes describe a change that has been made; `wake` follows the last of them.
    """

    cdef int note_fields(self, uint64_t bits) except -1:
        """The hottest note, so it passes itself down the chain and does its own waking."""
        raise NotImplementedError

    cdef int note_set(self, Py_ssize_t index) except -1:
        raise NotImplementedError

    cdef int note_insert(self, Py_ssize_t index) except -1:
        raise NotImplementedError

    cdef int note_delete(self, Py_ssize_t index) except -1:
        raise NotImplementedError

    cdef int note_key(self, object key) except -1:
        raise NotImplementedError

    cdef int note_clear(self) except -1:
        raise NotImplementedError

    cdef int note_all(self) except -1:
        raise NotImplementedError

    cdef int wake(self) except -1:
        raise NotImplementedError


@cython.final
cdef class Backlog:
    """A room's last few field notes, held back while their watchers are fetched from memory.

    In a large state, that wait is most of an assignment. It is open only while the room is awake
    anyway, and whoever depends on the notes or their order drains it first.
    """

    cdef int drain(self) except -1:
        cdef int at, count = self.count
        self.count = 0
        for at in range(count):
            (<Watcher>self.watchers[at]).note_fields(self.bits[at])
        return 0


cdef inline int hold_back(Node node, uint64_t bits) except -1:
    cdef int count = node.backlog.count
    if count and node.backlog.watchers[count - 1] == <PyObject*>node.watcher:
        node.backlog.bits[count - 1] |= bits
        return 0
    prefetch(<void*>node.watcher)
    prefetch(<char*><void*>node.watcher + CACHE_LINE)
    prefetch(<char*><void*>node.watcher + 2 * CACHE_LINE)
    if count == BACKLOG_NOTES:
        node.backlog.drain()
        count = 0
    node.backlog.watchers[count] = <PyObject*>node.watcher
    node.backlog.bits[count] = bits
    node.backlog.count = count + 1
    return 0


cdef class Layout:
    """A class's fields, with the constants and the factories that a new instance starts from.

    `recent` finds a field by the address of its name, several times faster than `by_name`.
    """

    def __init__(self, fields, dict constants, dict factories):
        cdef Field field
        self.by_name = {field.name: field for field in fields}
        self.fields = tuple([field for field in fields if field.index >= 0])
        self.containers = tuple([field for field in fields if field.container])
        self.factories = tuple([(self.by_name[name], make) for name, make in factories.items()])
        self.constants = tuple([
            (field, starting_constant(field, constants)) for field in fields if not field.container
        ])
        for field in self.fields:
            if field.shown_by:
                self.private_bits |= <uint64_t>1 << field.index
            elif (field.kind.is_float32 or field.kind.int_width) and not (
                field.optional or field.container
            ):
                self.fixed_bits |= <uint64_t>1 << field.index
                self.fixed[field.index] = FixedField(field.offset, field.kind.int_width)


cdef inline PyObject* find_field(Node node, object name) noexcept:
    cdef PyObject** place = &node.layout.recent[(<size_t><PyObject*>name >> 4) % RECENT_FIELDS]
    if place[0] == NULL or (<Field>place[0]).name is not name:
        place[0] = PyDict_GetItem(node.layout.by_name, name)
    return place[0]


cdef object starting_constant(Field field, dict constants):
    value = constants.get(field.name)
    if field.name not in constants or (value is None and field.optional):
        return None
    return field.kind.check(value, None)


cdef class Node:
    """Values live in a subclass's `__slots__`, so that reading one costs what any slot does.

    It has a `backlog` only if one room alone shows it.
    """

    # Defaults are set here, so that they hold even if a subclass's __init__ never calls ours.
    def __cinit__(self, /, *_args, **given):
        cdef Field field
        cls = type(self)
        self.layout = <Layout?>(cls.__layout__ or cls.__lay_out__())
        for field, value in self.layout.constants:
            write_slot(self, field, value)
        for field in self.layout.containers:
            write_slot(self, field, field.empty())
        for field, make in self.layout.factories:
            if field.name not in given:
                field.store(self, make())

    def __init__(self, /, *unnamed, **given):
        cdef Field field
        if unnamed:
            raise TypeError(f"{type(self).__name__}() takes its fields by keyword")
        for name, value in given.items():
            field = self.layout.by_name.get(name)
            if field is None:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            field.store(self, value)

    def __setattr__(self, name, value):
        cdef PyObject* field = find_field(self, name)
        if field == NULL:
            PyObject_GenericSetAttr(self, name, value)
        elif (<Field>field).container is not None or not change_number(self, <Field>field, value):
            (<Field>field).store(self, value)

    def __delattr__(self, name):
        raise AttributeError(f"{type(self).__name__}.{name} cannot be deleted, only assigned")


cdef class Field:
    """`slot` is the class's descriptor for the value. `index` is -1 if the field is never sent.

    A view sees the field if its grant for the owner shares a bit with `shown_by`; 0 is public.
    `items_shown_by` does the same for each object in the field, and `items_hidden_by` the opposite.
    """

    def __init__(
        self, slot, Kind kind not None, Py_ssize_t index, *, bint optional=False,
        uint64_t shown_by=0, uint64_t items_shown_by=0, uint64_t items_hidden_by=0, streamed=None,
    ):
        if type(slot) is not MemberDescriptorType:
            raise TypeError(f"{kind.label} was overwritten on its class")
        self.name, self.offset = slot.__name__, (<PyMemberDescrObject*>slot).d_member.offset
        self.kind, self.index = kind, index
        self.optional, self.shown_by, self.streamed = optional, shown_by, streamed
        self.items_shown_by, self.items_hidden_by = items_shown_by, items_hidden_by
        self.filtered = items_shown_by != 0 or items_hidden_by != 0

    cdef int store(self, Node node, object value) except -1:
        if self.index < 0:
            write_slot(node, self, value)
            return 0
        if value is None and self.optional:
            return change(node, self, value)
        return change(node, self, self.kind.check(value, node))

    cdef object empty(self):
        raise NotImplementedError


cdef inline bint change_number(Node node, Field field, object value) except -1:
    """Positions and small counts are most of what changes, and need little checking."""
    cdef PyObject* old = slot_of(node, field)[0]
    cdef PyObject* new = <PyObject*>value
    cdef double exact
    cdef long small
    cdef int overflow
    if field.kind.is_float32 and PyFloat_CheckExact(value):
        exact = PyFloat_AS_DOUBLE(value)
        if <float>exact != exact or old == NULL or not PyFloat_CheckExact(<object>old):
            return False
        if PyFloat_AS_DOUBLE(<object>old) == exact:
            return True
    elif field.kind.shared_ints and PyLong_CheckExact(value):
        small = PyLong_AsLongAndOverflow(value, &overflow)
        if not 0 <= small < field.kind.shared_ints:
            return False
        new = PyTuple_GET_ITEM(small_ints, small)
        if new == old:
            return True
    else:
        return False
    write_slot(node, field, <object>new)
    note(node, field)
    return True


cdef inline int change(Node node, Field field, object checked) except -1:
    cdef PyObject* old = slot_of(node, field)[0]
    if old != NULL and same(<object>old, checked):
        return 0
    write_slot(node, field, checked)
    return note(node, field)


cdef inline int note(Node node, Field field) except -1:
    cdef uint64_t bits = <uint64_t>1 << field.index
    if node.backlog is not None and node.backlog.is_open:
        return hold_back(node, bits)
    return 0 if node.watcher is None else node.watcher.note_fields(bits)


cdef class ChildKind(Kind):
    """An instance of `cls`. `may_loop` is set once the classes allow it to lead back here."""

    def __init__(self, str label, cls):
        super().__init__(label, "ref")
        self.cls = cls

    cdef object check(self, object value, object holder):
        if not PyObject_TypeCheck(value, <PyTypeObject*>self.cls):
            raise self.wrong_type(value, f"an instance of {self.cls.__name__}")
        if self.may_loop:
            self.refuse_loop(value, holder)
        return value

    cdef int refuse_loop(self, object value, object holder) except -1:
        if leads_to(value, holder):
            raise ValueError(
                f"{self.label} would make a {type(value).__name__} contain itself, "
                "which clients could never free; store an id in place of the reference"
            )
        return 0


cdef bint leads_to(object start, object holder) except -1:
    cdef Field field
    cdef list pending = [start]
    cdef set seen = set()
    while pending:
        value = pending.pop()
        if value is holder:
            return True
        if value is None or id(value) in seen:
            continue
        seen.add(id(value))
        if not isinstance(value, Node):
            pending.extend(value.values() if isinstance(value, dict) else value)
            continue
        for field in (<Node>value).layout.fields:
            if field.kind.may_loop:
                pending.append(read_slot(<Node>value, field))
    return False
