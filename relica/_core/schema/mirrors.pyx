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

from time import monotonic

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
    """The operations of a patch as they are written, cut into an `Edit` for each object."""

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
    """What clients hold of one object or collection."""

    cdef Mirror blank(self):
        """An empty mirror of the same shape."""
        raise NotImplementedError

    cdef int list_children(self, list children) except -1:
        raise NotImplementedError

    cdef int describe(self, Script script) except -1:
        """Writes everything, for a client that has nothing."""
        raise NotImplementedError

    cdef int redescribe(self, Script script, double since) except -1:
        """Writes everything, for a client that has nothing or a copy from any time after `since`.

        DELETE_AND_ADD does that quietly: it fires no callback where the value is already right.
        """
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

    cdef int describe(self, Script script) except -1:
        cdef Field field
        for field in self.fields:
            value = self.values[field.index]
            if value is not None:
                operation(script, ADD | field.index)
                script.value(field.kind, value)
        return 0

    cdef int redescribe(self, Script script, double since) except -1:
        cdef Field field
        cdef bint is_child
        for field in self.fields:
            value = self.values[field.index]
            if value is not None:
                is_child = field.kind.cls is not None and field.container is None
                operation(script, (DELETE_AND_ADD if is_child else ADD) | field.index)
                script.value(field.kind, value)
            elif self.covered_bits >> field.index & 1:
                operation(script, DELETE | field.index)
        return 0

    cdef PyObject** slots(self) noexcept:
        """For `Script.assign`. They last as long as the mirror, whose list keeps its size."""
        return PySequence_Fast_ITEMS(self.values)


cdef class CollectionMirror(Mirror):
    """A client's copy from before `unsettled_at` can be put right only by emptying it."""

    cdef Mirror blank(self):
        cdef CollectionMirror mirror = collection_mirror(self.field)
        mirror.unsettled_at = monotonic()
        return mirror


cdef class ListMirror(CollectionMirror):
    """Decoders renumber an array only when a ref is next selected, so shifts end the run."""

    cdef int list_children(self, list children) except -1:
        if self.kind.cls is not None:
            children.extend(self.values)
        return 0

    cdef int describe(self, Script script) except -1:
        return self.write_items(script, ADD)

    cdef int redescribe(self, Script script, double since) except -1:
        if self.unsettled_at < since:
            return self.write_items(script, DELETE_AND_ADD)
        operation(script, CLEAR)
        return self.describe(script)

    cdef int write_items(self, Script script, uint8_t code) except -1:
        cdef Py_ssize_t index
        for index, value in enumerate(self.values):
            script.operation_at(code, index)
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
        if self.kind.cls is not None:
            self.unsettled_at = monotonic()
        script.lose(old)
        script.operation_at(REPLACE if self.kind.cls is None else DELETE_AND_ADD, index)
        return script.value(self.kind, value)

    cdef bint prepend(self, Script script, object value) except -1:
        """False if it cannot be done: decoders ignore a value put in front of its equal."""
        if self.values and same(self.values[0], value):
            return False
        self.values.insert(0, value)
        self.unsettled_at = monotonic()
        script.operation_at(ADD, 0)
        script.value(self.kind, value)
        script.selected = False
        return True

    cdef int delete(self, Script script, list indexes) except -1:
        """Takes ascending indexes and sends the last first, so each is true when it is heard."""
        cdef Py_ssize_t index
        if not indexes:
            return 0
        self.unsettled_at = monotonic()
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
        if self.values:
            operation(script, CLEAR)
        for value in self.values:
            script.lose(value)
        self.values, self.unsettled_at = [], monotonic()
        return 0


cdef class MapMirror(CollectionMirror):
    """After its first mention an entry goes by a small index, which is reused once it is free.

    A set's keys are its items, and are not sent. `peak` holds the most indexes that any view of
    the collection has had. CLEAR is a last resort, as it leaves stale keys in Defold's maps.
    """

    cdef Mirror blank(self):
        cdef MapMirror mirror = <MapMirror>CollectionMirror.blank(self)
        mirror.peak = self.peak
        return mirror

    cdef int list_children(self, list children) except -1:
        if self.kind.cls is not None:
            children.extend(self.values.values())
        return 0

    cdef int describe(self, Script script) except -1:
        for key, value in self.values.items():
            self.write_entry(script, ADD, key, value)
        return 0

    cdef int redescribe(self, Script script, double since) except -1:
        for index in range(self.peak[0]):
            if max(self.unsettled_at, self.freed_at.get(index, 0)) >= since:
                script.operation_at(DELETE, index)
        if not since:  # Its copy may have any indexes at all.
            operation(script, CLEAR)
        for key, value in self.values.items():
            self.write_entry(script, DELETE_AND_ADD, key, value)
        return 0

    cdef int put(self, Script script, object key, object value) except -1:
        """A value of None deletes the entry."""
        old = self.values.get(key)
        if same(old, value):
            return 0
        if self.is_set and old is not None and value is not None:
            self.put(script, key, None)  # A set's decoder cannot overwrite.
            old = None
        script.lose(old)
        if value is None:
            del self.values[key]
            index = self.indexes.pop(key)
            self.free_indexes.append(index)
            self.freed_at[index] = monotonic()
            return script.operation_at(DELETE, index)
        self.values[key] = value
        if old is None:
            index = self.free_indexes.pop() if self.free_indexes else len(self.indexes)
            self.indexes[key] = index
            if index == self.peak[0] and is_sent(self):
                self.peak[0] = index + 1
            return self.write_entry(script, ADD, key, value)
        code = REPLACE if self.kind.cls is None else DELETE_AND_ADD
        return self.write_entry(script, code, key, value)

    cdef int write_entry(self, Script script, uint8_t code, object key, object value) except -1:
        script.operation_at(code, self.indexes[key])
        if code & ADD and not self.is_set:
            script.string(key if isinstance(key, str) else str(int(key)))
        return script.value(self.kind, value)


cdef inline bint is_sent(MapMirror mirror) noexcept:
    """False for the whole of a guarded collection. A view's part of it is born with a time."""
    cdef Field field = mirror.field
    return mirror.unsettled_at != 0 or not (field.filtered or field.streamed is not None)


cdef ObjectMirror object_mirror(tuple fields, uint64_t covered_bits):
    cdef ObjectMirror mirror = ObjectMirror.__new__(ObjectMirror)
    mirror.fields, mirror.covered_bits, mirror.values = fields, covered_bits, [None] * len(fields)
    return mirror


cdef CollectionMirror collection_mirror(Field field):
    cdef CollectionMirror mirror
    cdef MapMirror entries
    if field.container == "array":
        mirror = ListMirror.__new__(ListMirror)
        (<ListMirror>mirror).values = []
    else:
        mirror = entries = MapMirror.__new__(MapMirror)
        entries.values, entries.indexes, entries.free_indexes, entries.freed_at = {}, {}, [], {}
        entries.is_set, entries.peak = field.container != "map", [0]
    mirror.field, mirror.kind = field, field.kind
    return mirror
