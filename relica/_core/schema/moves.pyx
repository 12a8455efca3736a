# cython: language_level=3, auto_pickle=False
"""Rewrites a list so that `onRemove` and `onAdd` fire only for objects that really go or come.

An object that only moves is sent with REPLACE, which fires `onChange` and counts no reference.
"""

from relica._core.schema.buffer cimport append_index
from relica._core.schema.mirrors cimport ADD, REPLACE, ListMirror, Ref, Script

from time import monotonic


cdef int rewrite(ListMirror mirror, Script script, dict wanted, Py_ssize_t size) except -1:
    """`wanted` has ascending indexes, among them all from the mirror's end up to `size`."""
    cdef list values = mirror.values
    cdef Py_ssize_t index, length = len(values)
    if mirror.kind.cls is None or (size >= length and len(wanted) == size - length):
        for index, value in wanted.items():
            mirror.put(script, index, value)
        return mirror.truncate(script, size)
    cdef dict changes = {
        at: value for at, value in wanted.items() if at >= length or values[at] is not value
    }
    cdef set leaving, coming
    leaving, coming = leaving_and_coming(values, changes, size)
    for index in sorted(leaving & coming):
        mirror.put(script, index, changes.pop(index))
    leaving, coming = leaving - coming, coming - leaving
    first = min(leaving | coming, default=length)
    if first < length:  # All that follows will shift.
        first = min(first, next(iter(changes), first))
        changes = {at: changes.get(at) or values[at] for at in range(first, size)}
        script.selected = False
        mirror.delete(script, sorted(leaving))
        append_repeats(mirror, script, changes, coming)
    return fill_in(mirror, script, changes, coming)


cdef tuple leaving_and_coming(list values, dict changes, Py_ssize_t size):
    """The old indexes of the objects that leave the list, and the new ones of those that join."""
    cdef dict vacated = {}
    cdef set coming = set()
    for index in [*changes, *range(size, len(values))]:
        if index < len(values):
            vacated.setdefault(values[index], []).append(index)
    for index, value in changes.items():
        if vacated.get(value):
            vacated[value].pop()
        else:
            coming.add(index)
    return {index for indexes in vacated.values() for index in indexes}, coming


cdef int append_repeats(ListMirror mirror, Script script, dict changes, set coming) except -1:
    """Decoders ignore an object that is added on top of itself, so a repeat comes in at the end."""
    cdef set present = set(mirror.values) if coming else None
    for index in sorted(coming):
        if changes[index] in present:
            coming.remove(index)
            mirror.put(script, len(mirror.values), changes[index])
    return 0


cdef int fill_in(ListMirror mirror, Script script, dict changes, set coming) except -1:
    """ADD at an index that is in use inserts on 0.18. Before, it overwrote, except at index 0.

    So an object is moved to its place unless it is there already on both.
    """
    cdef list values = mirror.values
    cdef Py_ssize_t index, added = 0, unshifted = 0 in coming
    for index, value in changes.items():
        if index in coming:
            script.operation_at(ADD, index)
            script.value(mirror.kind, value)
            script.selected = index != 0
            added += 1
        elif not (is_at(values, index - added, value) and is_at(values, index - unshifted, value)):
            script.operation_at(REPLACE, index)
            append_index(script, (<Ref>value).ref_id)
    for index, value in changes.items():
        if index < len(values):
            values[index], mirror.unsettled_at = value, monotonic()
        else:
            values.append(value)
    return 0


cdef inline bint is_at(list values, Py_ssize_t index, object value) except -1:
    return index < len(values) and values[index] is value
