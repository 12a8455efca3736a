# cython: language_level=3, auto_pickle=False, binding=False
"""The set that a set field holds: every mutating method checks and reports."""

from cpython.dict cimport PyDict_DelItem, PyDict_SetItem
from cpython.set cimport PyAnySet_Check, PySet_Add, PySet_Clear, PySet_Discard

from relica._core.schema.containers cimport StateDict
from relica._core.schema.kinds cimport Kind

from itertools import chain


cdef class StateSet(set):
    """Rooms watch `members`, which maps each item to itself in the order of their arrival."""

    def __init__(self, Kind kind not None):
        self.kind, self.members = kind, StateDict(kind, kind)

    def __reduce_ex__(self, _protocol):
        return set, (list(self.members),)

    def __repr__(self):
        return repr(set(self))

    def __ior__(self, other):
        return in_place(self, self.update, other)

    def __iand__(self, other):
        return in_place(self, self.intersection_update, other)

    def __isub__(self, other):
        return in_place(self, self.difference_update, other)

    def __ixor__(self, other):
        return in_place(self, self.symmetric_difference_update, other)

    def add(self, item, /):
        self.change((), self.checked((item,), self))

    def update(self, *others):
        self.change((), self.checked(chain(*others), self))

    def discard(self, item, /):
        if item in self:
            self.change((item,), {})

    def remove(self, item, /):
        if item not in self:
            raise KeyError(item)
        self.change((item,), {})

    def pop(self):
        if not len(self):
            raise KeyError("pop from an empty set")
        item = self.members.popitem()[0]
        PySet_Discard(self, item)
        return item

    def clear(self):
        PySet_Clear(self)
        self.members.clear()

    def difference_update(self, *others):
        self.change(self.intersection(chain(*others)), {})

    def intersection_update(self, *others):
        self.change(self.difference(self.intersection(*others)), {})

    def symmetric_difference_update(self, other, /):
        items = self.checked(other, self)
        self.change(self.intersection(items), {item: item for item in items if item not in self})

    cdef dict checked(self, object items, object holder):
        return {item: item for item in [self.kind.check(given, holder) for given in items]}

    cdef int change(self, object gone, dict added) except -1:
        cdef list changed = list(gone)
        for item in gone:
            PyDict_DelItem(self.members, item)
            PySet_Discard(self, item)
        for item in added:
            if item not in self:
                PyDict_SetItem(self.members, item, item)
                PySet_Add(self, item)
                changed.append(item)
        return self.members.report(changed)


cdef object in_place(StateSet target, object method, object other):
    if not PyAnySet_Check(other):
        return NotImplemented
    method(other)
    return target
