# cython: language_level=3, auto_pickle=False, binding=False
"""The list and dict that collection fields hold: every mutating method checks and reports."""

from cpython.dict cimport PyDict_Clear, PyDict_DelItem, PyDict_SetItem, PyDict_Update
from cpython.list cimport PyList_Append, PyList_GetSlice, PyList_Reverse, PyList_SetSlice
from cpython.number cimport PyNumber_Index

from relica._core.schema.kinds cimport Kind, same
from relica._core.schema.nodes cimport Watcher, wake_all


cdef extern from "Python.h":
    Py_ssize_t PyNumber_AsSsize_t(object number, void* error) except? -1

    ctypedef struct PySequenceMethods:
        void* sq_inplace_concat

    ctypedef struct SequenceType "PyTypeObject":
        PySequenceMethods* tp_as_sequence


cdef class StateList(list):
    """A list that checks its items, and reports its changes."""

    def __init__(self, Kind kind not None):
        self.kind = kind

    def __reduce_ex__(self, _protocol):
        return list, (list(self),)

    def __setitem__(self, index, value):
        if not isinstance(index, slice):
            item = self.kind.check(value, self)
            start = self.position(index)
            self.splice(start, start + 1, [item])
            return
        items = self.checked(value)
        start, stop, step = index.indices(len(self))
        if step == 1:
            self.splice(start, max(start, stop), items)
        else:
            whole = list(self)
            whole[index] = items
            self.splice(0, len(self), whole)

    def __delitem__(self, index):
        if not isinstance(index, slice):
            self.pop(index)
        elif index.step in (None, 1):
            self[index] = ()
        else:
            whole = list(self)
            del whole[index]
            self.splice(0, len(self), whole)

    def __iadd__(self, items):
        self.extend(items)
        return self

    def __imul__(self, times):
        self.splice(0, len(self), list(self) * times)
        return self

    def append(self, item, /):
        PyList_Append(self, self.kind.check(item, self))
        cdef Watcher watcher = self.watcher
        while watcher is not None:
            watcher.note_insert(len(<list>self) - 1)
            watcher = watcher.next
        wake_all(self.watcher)

    def extend(self, items, /):
        items = self.checked(items)
        self.splice(len(self), len(self), items)

    def insert(self, index, item, /):
        index = PyNumber_Index(index)
        self[index:index] = (item,)

    def pop(self, index=-1, /):
        cdef Py_ssize_t start = self.position(index)
        item = (<list>self)[start]
        PyList_SetSlice(self, start, start + 1, ())
        self.report_removal(start)
        return item

    def remove(self, item, /):
        self.pop(self.index(item))

    def clear(self):
        self.splice(0, len(self), [])

    def reverse(self):
        PyList_Reverse(self)
        self.report_shuffle()

    def sort(self, *, key=None, reverse=False):
        PyList_SetSlice(self, 0, len(self), sorted(self, key=key, reverse=reverse))
        self.report_shuffle()

    cdef list checked(self, object items):
        return [self.kind.check(item, self) for item in items]

    cdef Py_ssize_t position(self, object index) except -1:
        cdef Py_ssize_t size = len(self)
        cdef Py_ssize_t given = PyNumber_AsSsize_t(index, NULL)  # Huge ones are clipped.
        if not -size <= given < size:
            raise IndexError(f"there is no index {PyNumber_Index(index)} in a list of {size}")
        return given + size if given < 0 else given

    cdef int splice(self, Py_ssize_t start, Py_ssize_t stop, list items) except -1:
        cdef list old = PyList_GetSlice(self, start, stop)
        PyList_SetSlice(self, start, stop, items)
        return self.report(start, old, items)

    cdef int report(self, Py_ssize_t start, list old, list new) except -1:
        cdef bint changed = False
        cdef Watcher watcher = self.watcher
        while watcher is not None:
            if old and not len(self):
                watcher.note_clear()
                changed = True
            else:
                changed = note_splice(watcher, start, old, new)
            watcher = watcher.next
        return wake_all(self.watcher) if changed else 0

    cdef int report_removal(self, Py_ssize_t index) except -1:
        cdef Watcher watcher = self.watcher
        while watcher is not None:
            if len(<list>self):
                watcher.note_delete(index)
            else:
                watcher.note_clear()
            watcher = watcher.next
        return wake_all(self.watcher)

    cdef int report_shuffle(self) except -1:
        cdef Watcher watcher = self.watcher
        while watcher is not None:
            watcher.note_all()
            watcher = watcher.next
        return wake_all(self.watcher)


cdef object extend_in_place(StateList target, object items):
    target.extend(items)
    return target


# `operator.iconcat` calls this slot, which `__iadd__` does not fill.
(<SequenceType*>StateList).tp_as_sequence.sq_inplace_concat = <void*>extend_in_place


cdef bint note_splice(Watcher watcher, Py_ssize_t start, list old, list new) except -1:
    """Explains a shorter run by deletions first, so that filtering a list sends only those."""
    cdef Py_ssize_t index, done = 0, surplus = len(old) - len(new)
    cdef bint changed = surplus != 0
    for item in old:
        if done < len(new) and same(item, new[done]):
            done += 1
        elif surplus > 0:
            watcher.note_delete(start + done)
            surplus -= 1
        else:
            watcher.note_set(start + done)
            changed = True
            done += 1
    for index in range(done, len(new)):
        watcher.note_insert(start + index)
    return changed


cdef class StateDict(dict):
    """A dict that checks its keys and values, and reports its changes."""

    def __init__(self, Kind kind not None, Kind key_kind not None):
        self.kind, self.key_kind = kind, key_kind

    def __reduce_ex__(self, _protocol):
        return dict, (dict(self),)

    def __setitem__(self, key, value):
        key, value = self.key_kind.check(key, self), self.kind.check(value, self)
        if not same((<dict>self).get(key), value):
            PyDict_SetItem(self, key, value)
            self.report((key,))

    def __delitem__(self, key):
        PyDict_DelItem(self, key)
        self.report((key,))

    def __ior__(self, entries):
        self.update(entries)
        return self

    def update(self, /, *args, **kwargs):
        entries = self.checked(dict(*args, **kwargs), self)
        PyDict_Update(self, entries)
        self.report(entries)

    def setdefault(self, key, default=None, /):
        if key not in self:
            self[key] = default
        return self[key]

    def pop(self, key, /, *default):
        if key not in self:
            return super().pop(key, *default)
        value = self[key]
        del self[key]
        return value

    def popitem(self):
        key, value = super().popitem()
        self.report((key,))
        return key, value

    def clear(self):
        if not len(self):
            return
        PyDict_Clear(self)
        cdef Watcher watcher = self.watcher
        while watcher is not None:
            watcher.note_clear()
            watcher = watcher.next
        wake_all(self.watcher)

    @staticmethod
    def fromkeys(keys, value=None, /):
        return dict.fromkeys(keys, value)

    cdef dict checked(self, object entries, object holder):
        return {
            self.key_kind.check(key, holder): self.kind.check(value, holder)
            for key, value in entries.items()
        }

    cdef int report(self, object keys) except -1:
        cdef Watcher watcher = self.watcher
        while watcher is not None:
            for key in keys:
                watcher.note_key(key)
            watcher = watcher.next
        return wake_all(self.watcher) if keys else 0
