# cython: language_level=3, auto_pickle=False
"""State objects and their fields: assignment that checks the value and tells the watchers."""

from cpython.object cimport PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport uint64_t

from relica._core.schema.kinds cimport Kind, same


cdef class Watcher:
    """Hears how one object or collection changes. There is one, chained, per room that shows it.

    Notes describe a change that has been made; `wake` follows the last of them.
    """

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


cdef class Layout:
    """A class's fields, with the constants and the factories that a new instance starts from."""

    def __init__(self, fields, dict constants, dict factories):
        cdef Field field
        self.by_name = {field.name: field for field in fields}
        self.fields = tuple([field for field in fields if field.index >= 0])
        self.containers = tuple([field for field in fields if field.container])
        self.factories = tuple([(self.by_name[name], make) for name, make in factories.items()])
        self.template = [None] * len(fields)
        for name, value in constants.items():
            field = self.by_name[name]
            if value is not None or not field.optional:
                self.template[field.slot] = field.kind.check(value, None)
        for field in self.fields:
            if field.shown_by:
                self.private_bits |= <uint64_t>1 << field.index


cdef class Node:
    # Defaults are set here, so that they hold even if a subclass's __init__ never calls ours.
    def __cinit__(self, /, *_args, **given):
        cdef Field field
        cls = type(self)
        self.layout = <Layout?>(cls.__layout__ or cls.__lay_out__())
        self.values = self.layout.template[:]
        for field in self.layout.containers:
            self.values[field.slot] = field.empty()
        for field, make in self.layout.factories:
            if field.name not in given:
                field.store(self, make())

    def __init__(self, /, **given):
        cdef Field field
        for name, value in given.items():
            field = self.layout.by_name.get(name)
            if field is None:
                raise TypeError(f"{type(self).__name__} has no field {name!r}")
            field.store(self, value)


cdef class Field:
    """`slot` is the place in an instance; `index` the one on the wire, or -1 if it is never sent.

    A view sees the field if its grant for the owner shares a bit with `shown_by`; 0 is public.
    """

    def __init__(
        self, str name, Kind kind not None, Py_ssize_t slot, Py_ssize_t index, *,
        bint optional=False, uint64_t shown_by=0, bint filtered=False,
    ):
        self.name, self.kind, self.slot, self.index = name, kind, slot, index
        self.optional, self.shown_by, self.filtered = optional, shown_by, filtered

    def __get__(self, node, _owner):
        if node is None:
            return self
        return (<Node?>node).values[self.slot]

    def __set__(self, Node node not None, value):
        self.store(node, value)

    def __delete__(self, _node):
        raise AttributeError(f"the field {self.name!r} cannot be deleted; assign to it instead")

    cdef int store(self, Node node, object value) except -1:
        if self.index < 0:
            node.values[self.slot] = value
            return 0
        if value is not None or not self.optional:
            value = self.kind.check(value, node)
        if same(node.values[self.slot], value):
            return 0
        node.values[self.slot] = value
        cdef Watcher watcher = node.watcher
        while watcher is not None:
            watcher.note_set(self.index)
            watcher = watcher.next
        return wake_all(node.watcher)

    cdef object empty(self):
        raise NotImplementedError


cdef class ChildKind(Kind):
    """An instance of `cls`. `may_loop` is set once the classes allow it to lead back here."""

    def __init__(self, str label, cls):
        super().__init__(label, "ref")
        self.cls = cls

    cdef object check(self, object value, object holder):
        if not PyObject_TypeCheck(value, <PyTypeObject*>self.cls):
            raise self.wrong_type(value, f"an instance of {self.cls.__name__}")
        if self.may_loop and leads_to(<Node?>value, holder):
            raise ValueError(
                f"{self.label} would make a {type(value).__name__} contain itself, "
                "which clients could never free; store an id in place of the reference"
            )
        return value


cdef bint leads_to(Node start, object holder) except -1:
    cdef Node node
    cdef Field field
    cdef list pending = [start]
    cdef set seen = set()
    while pending:
        node = pending.pop()
        if node is holder:
            return True
        if node is None or id(node) in seen:
            continue
        seen.add(id(node))
        for field in node.layout.fields:
            if not field.kind.may_loop:
                continue
            value = node.values[field.slot]
            if not field.container:
                pending.append(value)
            elif value is holder:
                return True
            else:
                pending.extend(value.values() if isinstance(value, dict) else value)
    return False
