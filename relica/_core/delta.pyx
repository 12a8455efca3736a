# cython: language_level=3, auto_pickle=False
"""The twin of relica.sim.delta.DeltaEncoder, which keeps its baseline in one block of C memory."""

cimport cython
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.ref cimport Py_INCREF, Py_XDECREF, PyObject
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.stdint cimport int64_t, intptr_t, uint32_t

# An odd cell is an integer within 2^53, doubled plus one. An even one points to any other value.
ctypedef int64_t Cell

cdef enum:
    MAX_FIELDS = 31
    INVALID = 0  # The cell for a value that a view may not hold.

# A row is a run of cells.
cdef enum:
    ID = 0
    WIDTH = 1
    FIELDS = 2

cdef int64_t MAX_SAFE_INT = (1 << 53) - 1
cdef int MAX_DIGITS = 300
cdef object MAX_INT = int("9" * MAX_DIGITS)


@cython.final
@cython.no_gc
cdef class DeltaEncoder:
    """Remembers the last view it was given, and reports what differs in the next."""

    cdef PackedView baseline

    def __cinit__(self):
        self.baseline = pack_view({})

    def encode(self, view):
        """The changed rows and the removed ids. A bad view raises and changes nothing."""
        cdef PackedView packed = pack_view(view if type(view) is dict else dict(view))
        changes = compare(self.baseline, packed)
        self.baseline = packed
        return changes

    def keyframe(self):
        """Every row in full, as last encoded."""
        return compare(pack_view({}), self.baseline)[0]


@cython.final
@cython.internal
cdef class PackedView:
    """Rows end to end. It owns a reference for each even cell."""

    cdef Cell* start
    cdef Cell* end

    def __dealloc__(self):
        cdef Cell* cell = self.start
        while cell < self.end:
            if not cell[0] & 1:
                Py_XDECREF(<PyObject*><intptr_t>cell[0])
            cell += 1
        PyMem_Free(self.start)

    cdef inline bint append(self, value) noexcept:
        cdef Cell cell = pack(value)
        self.end[0] = cell
        self.end += 1
        return cell != INVALID

    cdef inline int append_row(self, row_id, values) except -1:
        cdef Py_ssize_t field, width
        if not ((type(row_id) is str or type(row_id) is int) and self.append(row_id)):
            raise ValueError(f"view id {row_id!r} must be a string or an integer within 2^53")
        if not isinstance(values, tuple):
            raise ValueError(f"view[{row_id!r}] must be a tuple, not {type(values).__name__}")
        width = PyTuple_GET_SIZE(values)
        if width > MAX_FIELDS:
            raise ValueError(
                f"view[{row_id!r}] has {width} fields, but a row holds {MAX_FIELDS}; split it"
            )
        self.append(width)
        for field in range(width):
            if not self.append(<object>PyTuple_GET_ITEM(values, field)):
                self.end[-1] = pack_large(<object>PyTuple_GET_ITEM(values, field), row_id, field)
        return 0


cdef PackedView pack_view(dict view):
    cdef PackedView packed = PackedView.__new__(PackedView)
    cdef Py_ssize_t cells = 0
    for values in view.values():
        cells += FIELDS + (PyTuple_GET_SIZE(values) if isinstance(values, tuple) else 0)
    packed.start = packed.end = <Cell*>PyMem_Malloc(cells * sizeof(Cell))
    if packed.start == NULL:
        raise MemoryError
    for row_id, values in view.items():
        packed.append_row(row_id, values)
    return packed


cdef inline Cell pack(value) noexcept:
    cdef int overflow
    cdef int64_t number
    if type(value) is int:
        number = PyLong_AsLongLongAndOverflow(value, &overflow)
        if overflow or not -MAX_SAFE_INT <= number <= MAX_SAFE_INT:
            return INVALID
        return number * 2 + 1
    if type(value) is str or type(value) is bool or value is None:
        Py_INCREF(value)
        return <intptr_t><PyObject*>value
    return INVALID


cdef Cell pack_large(value, row_id, Py_ssize_t field) except INVALID:
    """Of the fields that `pack` passes over, only an integer past 2^53 is valid."""
    if type(value) is not int:
        raise ValueError(
            f"view[{row_id!r}][{field}] is {value!r}, but a field must be an integer, "
            "a string, a bool or None"
        )
    if abs(value) > MAX_INT:
        raise ValueError(
            f"view[{row_id!r}][{field}] has more than {MAX_DIGITS} digits; "
            "cap it or use a larger unit"
        )
    Py_INCREF(value)
    return <intptr_t><PyObject*>value


cdef inline object unpack(Cell cell):
    if cell & 1:
        return cell >> 1
    return <object><PyObject*><intptr_t>cell


cdef inline bint same(Cell old, Cell new) except -1:
    if old == new:
        return True
    return not (old | new) & 1 and unpack(old) == unpack(new)


cdef inline int width_of(const Cell* row) noexcept:
    return <int>(row[WIDTH] >> 1)


cdef inline Cell* next_row(Cell* row) noexcept:
    return row + FIELDS + width_of(row)


cdef tuple compare(PackedView baseline, PackedView view):
    cdef list rows = []
    cdef Cell* old = baseline.start
    cdef Cell* new = view.start
    cdef Py_ssize_t offset

    # Most views list the same ids in the same order as the last, and need no index.
    while old < baseline.end and new < view.end and same(old[ID], new[ID]):
        add_row(rows, new, changed_fields(old, new))
        old, new = next_row(old), next_row(new)
    if old == baseline.end and new == view.end:
        return rows, []

    cdef dict unmatched = {}
    while old < baseline.end:
        unmatched[unpack(old[ID])] = old - baseline.start
        old = next_row(old)
    while new < view.end:
        offset = unmatched.pop(unpack(new[ID]), -1)
        if offset < 0:
            rows.append(wire_row(new, (<uint32_t>1 << width_of(new)) - 1))
        else:
            add_row(rows, new, changed_fields(baseline.start + offset, new))
        new = next_row(new)
    return rows, list(unmatched)


cdef inline int64_t changed_fields(const Cell* old, const Cell* new) except -1:
    cdef int bit
    cdef uint32_t mask = 0
    if width_of(old) != width_of(new):
        raise ValueError(
            f"view[{unpack(new[ID])!r}] had {width_of(old)} fields and now has {width_of(new)}; "
            "a row keeps its length, so pad it or give it a new id"
        )
    for bit in range(width_of(new)):
        if not same(old[FIELDS + bit], new[FIELDS + bit]):
            mask |= <uint32_t>1 << bit
    return mask


cdef inline int add_row(list rows, const Cell* row, uint32_t mask) except -1:
    if mask:
        rows.append(wire_row(row, mask))
    return 0


cdef list wire_row(const Cell* row, uint32_t mask):
    cdef int bit
    cdef Py_ssize_t size = 2
    for bit in range(width_of(row)):
        size += mask >> bit & 1
    cdef list items = PyList_New(size)
    put(items, 0, unpack(row[ID]))
    put(items, 1, mask)
    size = 2
    for bit in range(width_of(row)):
        if mask >> bit & 1:
            put(items, size, unpack(row[FIELDS + bit]))
            size += 1
    return items


cdef inline void put(list items, Py_ssize_t index, value) noexcept:
    Py_INCREF(value)  # The list steals a reference.
    PyList_SET_ITEM(items, index, value)
