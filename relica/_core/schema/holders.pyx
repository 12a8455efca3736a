# cython: language_level=3, auto_pickle=False
"""What holds a collection: a field, or a place in another collection."""

from cpython.dict cimport PyDict_Update
from cpython.list cimport PyList_SetSlice

from relica._core.schema.containers cimport StateDict, StateList
from relica._core.schema.kinds cimport Kind
from relica._core.schema.nodes cimport ChildKind, Field, Node, Watcher, read_slot, write_slot
from relica._core.schema.sets cimport StateSet

from collections.abc import Iterable, Mapping
from weakref import WeakValueDictionary


cdef object watched_part(object collection):
    return (<StateSet>collection).members if isinstance(collection, StateSet) else collection


cdef class CollectionField(Field):
    """Assigning copies the items into a new collection, which takes over the watchers.

    Clients keep their collection and its callbacks; whoever holds the old one keeps it as it was.
    """

    cdef str wanted

    cdef int store(self, Node node, object value) except -1:
        old = read_slot(node, self)
        if value is old:
            return 0
        if not self.accepts(value):
            owner, found = type(node).__name__, type(value).__name__
            raise TypeError(f"{owner}.{self.name} must be {self.wanted}, not {found}")
        new = self.filled(value, old)
        write_slot(node, self, new)
        return hand_over(watched_part(old), watched_part(new))

    cdef bint accepts(self, object value) except -1:
        return isinstance(value, list) or (
            isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))
        )

    cdef object filled(self, object items, object holder):
        """A new collection of these items, each checked as if it were going into `holder`."""
        raise NotImplementedError


cdef int hand_over(object old, object new) except -1:
    if isinstance(new, StateList):
        (<StateList>new).watcher = turn_to(new, (<StateList>old).watcher)
        (<StateList>old).watcher = None
        return (<StateList>new).report(0, list(old), list(new))
    (<StateDict>new).watcher = turn_to(new, (<StateDict>old).watcher)
    (<StateDict>old).watcher = None
    return (<StateDict>new).report([*old, *new])


cdef Watcher turn_to(object collection, Watcher first):
    cdef Watcher watcher = first
    while watcher is not None:
        watcher.watched = collection
        watcher = watcher.next
    return first


cdef class ListField(CollectionField):
    """A field that holds a `StateList`."""

    def __cinit__(self, *_args, **_kwargs):
        self.container, self.wanted = "array", "a list"

    cdef object empty(self):
        return StateList(self.kind)

    cdef object filled(self, object items, object holder):
        new = self.empty()
        PyList_SetSlice(new, 0, 0, [self.kind.check(item, holder) for item in items])
        return new


cdef class DictField(CollectionField):
    """A field that holds a `StateDict`."""

    cdef Kind key_kind

    def __init__(self, *args, Kind key_kind not None, **options):
        super().__init__(*args, **options)
        self.container, self.wanted, self.key_kind = "map", "a dict", key_kind

    cdef object empty(self):
        return StateDict(self.kind, self.key_kind)

    cdef bint accepts(self, object value) except -1:
        return isinstance(value, (dict, Mapping))

    cdef object filled(self, object items, object holder):
        cdef StateDict new = self.empty()
        PyDict_Update(new, new.checked(items, holder))
        return new


cdef class SetField(CollectionField):
    """A field that holds a set."""

    def __init__(self, *args, **options):
        super().__init__(*args, **options)
        self.container, self.wanted = "set" if self.streamed is None else "stream", "a set"

    cdef object empty(self):
        return StateSet(self.kind)

    cdef object filled(self, object items, object holder):
        cdef StateSet new = self.empty()
        new.change((), new.checked(items, holder))
        return new


cdef class NestedKind(ChildKind):
    """A collection in a collection. Clients know it as the one `field` of an object, its box.

    A box lasts only while a room shows it.
    """

    cdef CollectionField field
    cdef object boxes

    def __init__(self, str label, box, CollectionField field not None):
        super().__init__(label, box)
        self.field, self.boxes = field, WeakValueDictionary()

    cdef object check(self, object value, object holder):
        # One that is already of this kind stays itself, so that rows can be moved about.
        if kind_of(watched_part(value)) is self.field.kind:
            if self.may_loop:
                self.refuse_loop(value, holder)
            return value
        if not self.field.accepts(value):
            raise self.wrong_type(value, self.field.wanted)
        return self.field.filled(value, holder)

    cdef object node_of(self, object value):
        box = self.boxes.get(id(value))
        if box is None:
            box = self.boxes[id(value)] = self.cls()
            write_slot(<Node>box, self.field, value)
        return box


cdef Kind kind_of(object collection):
    if isinstance(collection, StateList):
        return (<StateList>collection).kind
    return (<StateDict>collection).kind if isinstance(collection, StateDict) else None
