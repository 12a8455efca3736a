# cython: language_level=3, auto_pickle=False
"""Copies of what clients hold. Changing a mirror writes the operations that change theirs.

Only operations that the three decoder generations read alike are used.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.object cimport Py_TPFLAGS_HAVE_GC, Py_TYPE, PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport uint8_t, uint64_t

from relica._core.schema.buffer cimport Buffer, append_fixed, append_index
from relica._core.schema.kinds cimport Kind, same
from relica._core.schema.nodes cimport Field, Watcher

cdef enum:
    # Up to this many, shifting a list once per deletion is cheaper than rebuilding it.
    FEW_DELETIONS = 32
    # A script holds on to this much between commits.
    KEPT_BYTES = 512


cdef class Ref(Watcher):
    """An object or collection as the wire names it. A collection has no `cls`."""


@cython.no_gc
@cython.freelist(256)
cdef class Edit:
    """The operations on one ref, and the children that they attach and detach."""


@cython.final
cdef class Script(Buffer):
    cdef Edit end(self, Ref ref):
        if self.size == self.start:
            return None
        cdef Edit edit = self.part(ref, self.start, self.size)
        if self.gained is not None or self.lost is not None:
            edit.gained, edit.lost = self.gained, self.lost
        return edit

    cdef Edit part(self, Ref ref, Py_ssize_t start, Py_ssize_t stop):
        cdef Edit edit = Edit.__new__(Edit)
        edit.ref, edit.source, edit.start, edit.stop = ref, self, start, stop
        return edit

    cdef void reset(self) noexcept:
        if self.capacity > KEPT_BYTES:
            PyMem_Free(self.data)
            self.data, self.capacity, self.expected = NULL, 0, self.size
        self.size, self.gained, self.lost = 0, None, None

    cdef int operation_at(self, uint8_t code, Py_ssize_t index) except -1:
        operation(self, code)
        return append_index(self, index)

    cdef int value(self, Kind kind, object value) except -1:
        if not is_ref(value):
            return kind.write(self, value)
        cdef Ref child = <Ref>value
        append_index(self, child.ref_id)
        if child.cls is not None and child.cls is not kind.cls:
            append_fixed(self, TYPE_ID, 1)
            self.number(child.type_id)
        if self.gained is None:
            self.gained = []
        self.gained.append(child)
        return 0

    cdef int lose(self, object value) except -1:
        if is_ref(value):
            if self.lost is None:
                self.lost = []
            self.lost.append(value)
        return 0

    cdef int assign(self, PyObject** slots, Field field, object value) except -1:
        """Changes one field of an `ObjectMirror`."""
        old = <object>slots[field.index]
        if same(old, value):
            return 0
        Py_INCREF(value)
        slots[field.index] = <PyObject*>value
        Py_DECREF(old)
        self.lose(old)
        if value is None:
            return operation(self, DELETE | field.index)
        operation(self, (DELETE_AND_ADD if is_ref(old) else ADD) | field.index)
        return self.value(field.kind, value)


cdef inline bint is_ref(object value) noexcept:
    # Floats and the rest are ruled out by their flags, which is cheaper than walking their bases.
    return Py_TYPE(value).tp_flags & Py_TPFLAGS_HAVE_GC != 0 and isinstance(value, Ref)


cdef class Mirror:
    cdef Mirror blank(self):
        """An empty mirror of the same shape."""
        raise NotImplementedError

    cdef int list_children(self, list children) except -1:
        raise NotImplementedError

    cdef int describe(self, Script script, bint resync) except -1:
        """Writes everything. With `resync`, it also undoes whatever the client held before."""
        raise NotImplementedError


cdef class ObjectMirror(Mirror):
    """The public fields of an object, or its private ones. None stands for no value."""

    cdef Mirror blank(self):
        return object_mirror(self.fields, self.covered_bits)

    cdef int list_children(self, list children) except -1:
        for value in self.values:
            if is_ref(value):
                children.append(value)
        return 0

    cdef int describe(self, Script script, bint resync) except -1:
        cdef Field field
        cdef bint replaces
        for field in self.fields:
            value = self.values[field.index]
            if value is not None:
                replaces = resync and field.kind.cls is not None and field.container is None
                operation(script, (DELETE_AND_ADD if replaces else ADD) | field.index)
                script.value(field.kind, value)
            elif resync and self.covered_bits >> field.index & 1:
                operation(script, DELETE | field.index)
        return 0

    cdef PyObject** slots(self) noexcept:
        """For `Script.assign`. They last as long as the mirror, whose list keeps its size."""
        return PySequence_Fast_ITEMS(self.values)


cdef class ListMirror(Mirror):
    """Decoders renumber an array only when a ref is next selected, so shifts end the run."""

    cdef Mirror blank(self):
        return list_mirror(self.kind)

    cdef int list_children(self, list children) except -1:
        if self.kind.cls is not None:
            children.extend(self.values)
        return 0

    cdef int describe(self, Script script, bint resync) except -1:
        cdef Py_ssize_t index
        if resync:
            operation(script, CLEAR)
        for index, value in enumerate(self.values):
            script.operation_at(ADD, index)
            script.value(self.kind, value)
        return 0

    cdef int put(self, Script script, Py_ssize_t index, object value) except -1:
        """Overwrites an item, or appends one."""
        if index == len(self.values):
            self.values.append(value)
            script.operation_at(ADD, index)
            return script.value(self.kind, value)
        old = self.values[index]
        if same(old, value):
            return 0
        self.values[index] = value
        script.lose(old)
        script.operation_at(REPLACE if self.kind.cls is None else DELETE_AND_ADD, index)
        return script.value(self.kind, value)

    cdef bint prepend(self, Script script, object value) except -1:
        """False if it cannot be done: decoders ignore a value put in front of its equal."""
        if self.values and same(self.values[0], value):
            return False
        self.values.insert(0, value)
        script.operation_at(ADD, 0)
        script.value(self.kind, value)
        script.selected = False
        return True

    cdef int delete(self, Script script, list indexes) except -1:
        """Takes ascending indexes and sends the last first, so each is true when it is heard."""
        cdef Py_ssize_t index
        if not indexes:
            return 0
        for index in reversed(indexes):
            script.operation_at(DELETE, index)
            script.lose(self.values[index])
            self.values[index] = None
        if len(indexes) <= FEW_DELETIONS:
            for index in reversed(indexes):
                del self.values[index]
        else:
            first = indexes[0]
            self.values[first:] = [value for value in self.values[first:] if value is not None]
        script.selected = False
        return 0

    cdef int truncate(self, Script script, Py_ssize_t size) except -1:
        if size < len(self.values):
            self.delete(script, list(range(size, len(self.values))))
        return 0

    cdef int clear(self, Script script) except -1:
        clear_items(script, self.values)
        self.values = []
        return 0


cdef class MapMirror(Mirror):
    """After its first mention an entry goes by a small index, which is reused once it is free."""

    cdef Mirror blank(self):
        return map_mirror(self.kind)

    cdef int list_children(self, list children) except -1:
        if self.kind.cls is not None:
            children.extend(self.values.values())
        return 0

    cdef int describe(self, Script script, bint resync) except -1:
        if resync:
            operation(script, CLEAR)
        for key, value in self.values.items():
            self.write_entry(script, ADD, key, value)
        return 0

    cdef int put(self, Script script, object key, object value) except -1:
        """A value of None deletes the entry."""
        old = self.values.get(key)
        if same(old, value):
            return 0
        script.lose(old)
        if value is None:
            del self.values[key]
            index = self.indexes.pop(key)
            self.free_indexes.append(index)
            return script.operation_at(DELETE, index)
        self.values[key] = value
        if old is None:
            index = self.free_indexes.pop() if self.free_indexes else len(self.indexes)
            self.indexes[key] = index
            return self.write_entry(script, ADD, key, value)
        code = REPLACE if self.kind.cls is None else DELETE_AND_ADD
        return self.write_entry(script, code, key, value)

    cdef int write_entry(self, Script script, uint8_t code, object key, object value) except -1:
        script.operation_at(code, self.indexes[key])
        if code & ADD:
            script.string(key)
        return script.value(self.kind, value)

    cdef int clear(self, Script script) except -1:
        clear_items(script, self.values.values())
        self.values, self.indexes, self.free_indexes = {}, {}, []
        return 0


cdef int clear_items(Script script, object items) except -1:
    if items:
        operation(script, CLEAR)
    for item in items:
        script.lose(item)
    return 0


cdef ObjectMirror object_mirror(tuple fields, uint64_t covered_bits):
    cdef ObjectMirror mirror = ObjectMirror.__new__(ObjectMirror)
    mirror.fields, mirror.covered_bits, mirror.values = fields, covered_bits, [None] * len(fields)
    return mirror


cdef ListMirror list_mirror(Kind kind):
    cdef ListMirror mirror = ListMirror.__new__(ListMirror)
    mirror.kind, mirror.values = kind, []
    return mirror


cdef MapMirror map_mirror(Kind kind):
    cdef MapMirror mirror = MapMirror.__new__(MapMirror)
    mirror.kind, mirror.values, mirror.indexes, mirror.free_indexes = kind, {}, {}, []
    return mirror
