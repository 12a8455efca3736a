# cython: language_level=3, auto_pickle=False
"""How an object, a list and a dict each take notes, and turn them into changes to a mirror."""

cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.stdint cimport uint64_t

from relica._core.schema.buffer cimport append_fixed, float32_bits
from relica._core.schema.holders cimport watched_part
from relica._core.schema.journal cimport Journal, Record, enqueue
from relica._core.schema.mirrors cimport (
    ADD,
    ListMirror,
    MapMirror,
    ObjectMirror,
    Script,
    assign_primitive,
    begin,
    collection_mirror,
    object_mirror,
    select,
)
from relica._core.schema.moves cimport rewrite
from relica._core.schema.nodes cimport Field, Layout, Node, prefetch, read_slot

from bisect import bisect_left

from relica._core.schema.concealing import concealed_records


cdef extern from *:
    int lowest_bit "__builtin_ctzll" (uint64_t bits) noexcept


cdef int count_place(Record item, Record collection, object key, int step) except -1:
    if item is None:
        return 0
    if item.places is None:
        item.places = {}
    place = collection, key
    count = item.places.pop(place, 0) + step
    if count:
        item.places[place] = count
    return 0


@cython.final
cdef class ObjectRecord(Record):
    """In a large state a commit mostly waits for memory, so this leads straight to the slots.

    `layout` is that of the class which clients know, and `shared_slots` are the shared mirror's.
    """

    cdef uint64_t noted_bits
    cdef PyObject** shared_slots
    cdef Layout layout

    cdef int note_fields(self, uint64_t bits) except -1:
        self.noted_bits |= bits
        if self.next is not None:
            self.next.note_fields(bits)
        if self.queued:
            return 0
        prefetch(self.shared_slots + lowest_bit(bits))
        return enqueue(self)

    cdef int note_all(self) except -1:
        self.noted_bits = ~(<uint64_t>0)
        return 0

    cdef PyObject** slots_of(self, Field field) noexcept:
        return (<ObjectMirror>self.guarded).slots() if field.shown_by else self.shared_slots

    cdef int retarget(self, object watched) except -1:
        cdef Field field
        for field in self.layout.fields:
            if field.container is not None:
                collection = watched_part(read_slot(<Node>watched, field))
                (<Record>self.slots_of(field)[field.index]).retarget(collection)
        return Record.retarget(self, watched)

    cdef bint commit_fixed(self, Script shared) except -1:
        if self.noted_bits & ~self.layout.fixed_bits:
            return False
        begin(shared, self)
        write_fixed(self, shared, self.noted_bits)
        self.noted_bits, self.stop = 0, shared.size
        return True

    cdef object commit(self, Script shared, Script guarded):
        cdef uint64_t bits = self.noted_bits
        cdef Py_ssize_t count = len(self.layout.fields)
        while bits and lowest_bit(bits) < count:
            self.commit_field(shared, guarded, <Field>self.layout.fields[lowest_bit(bits)])
            bits &= bits - 1
        self.noted_bits = 0

    cdef int commit_field(self, Script shared, Script guarded, Field field) except -1:
        cdef Script script = guarded if field.shown_by else shared
        cdef PyObject** slots = self.slots_of(field)
        value = read_slot(<Node>self.watched, field)
        if field.container is not None:
            value = <object>slots[field.index] or collection_record(self.journal, field, value)
        elif field.kind.cls is None:
            return assign_primitive(script, slots, field, value)
        else:
            value = None if value is None else self.journal.record_for(value)
            if field.filtered:
                count_place(<Record>slots[field.index], self, None, -1)
                count_place(value, self, None, 1)
        return script.assign(slots, field, value)

    cdef int release(self) except -1:
        cdef Field field
        if self.guarded is not None:
            for field in self.layout.fields:
                if field.filtered and field.container is None:
                    count_place(<Record>self.slots_of(field)[field.index], self, None, -1)
        return Record.release(self)


cdef inline int write_fixed(ObjectRecord record, Script script, uint64_t bits) except -1:
    """`assign_primitive` for each of these fixed fields."""
    cdef int index, width
    cdef uint64_t encoded
    cdef PyObject* old
    cdef PyObject* new
    while bits:
        index = lowest_bit(bits)
        bits &= bits - 1
        old = record.shared_slots[index]
        new = (<PyObject**>(<char*><void*>record.watched + record.layout.fixed[index].offset))[0]
        width = record.layout.fixed[index].int_width
        if width:
            encoded = <long long><object>new
            if encoded == <uint64_t><long long><object>old:
                continue
        elif <double><object>new == <double><object>old:
            continue
        else:
            encoded, width = float32_bits(<double><object>new), 4
        Py_INCREF(<object>new)
        record.shared_slots[index] = new
        Py_DECREF(<object>old)
        if not script.selected:
            select(script)
        if width < 8:
            append_fixed(script, ADD | index | encoded << 8, 1 + width)
        else:
            append_fixed(script, ADD | index, 1)
            append_fixed(script, encoded, width)
    return 0


@cython.final
cdef class ListRecord(Record):
    """Notes keep the list in three runs, so that a commit visits only what changed.

    First come `prepended` new items. Then come `aligned` items of the mirror, still in order once
    the `deleted` indexes are gone, and untouched but for the `overwritten` ones. The rest is
    compared with the mirror item by item.
    """

    cdef Py_ssize_t prepended, aligned
    cdef list deleted
    cdef set overwritten
    cdef bint cleared

    cdef Py_ssize_t deletions_before(self, Py_ssize_t position) except -1:
        """How many mirror items were deleted ahead of this position in the aligned run."""
        cdef Py_ssize_t middle, low = 0, high = len(self.deleted)
        while low < high:
            middle = (low + high) // 2
            if <Py_ssize_t>self.deleted[middle] - middle <= position:
                low = middle + 1
            else:
                high = middle
        return low

    cdef int note_set(self, Py_ssize_t index) except -1:
        cdef Py_ssize_t position = index - self.prepended
        if 0 <= position < self.aligned:
            if self.overwritten is None:
                self.overwritten = set()
            self.overwritten.add(position + self.deletions_before(position))
        return 0

    cdef int note_insert(self, Py_ssize_t index) except -1:
        if index < self.prepended or (index == self.prepended and self.aligned):
            self.prepended += 1
        else:
            self.aligned = min(self.aligned, index - self.prepended)
        return 0

    cdef int note_delete(self, Py_ssize_t index) except -1:
        cdef Py_ssize_t earlier, position = index - self.prepended
        if position < 0:
            self.prepended -= 1
        elif position < self.aligned:
            earlier = self.deletions_before(position)
            self.deleted.insert(earlier, position + earlier)
            self.aligned -= 1
        return 0

    cdef int note_clear(self) except -1:
        self.cleared, self.deleted = True, []
        return self.note_all()

    cdef int note_all(self) except -1:
        self.prepended, self.aligned, self.overwritten = 0, 0, None
        return 0

    cdef inline bint is_mirrored(self, ListMirror mirror, Py_ssize_t index) except -1:
        """Most of a heap, or of a list that was nearly sorted, is still where it was."""
        old = mirror.values[index]
        value = old if mirror.kind.cls is None else (<Record>old).watched
        return value is (<list>self.watched)[index]

    cdef object item(self, ListMirror mirror, Py_ssize_t index):
        value = (<list>self.watched)[index]
        if mirror.kind.cls is None:
            return value
        return self.journal.record_for(mirror.kind.node_of(value))

    cdef object commit(self, Script shared, Script guarded):
        cdef ListMirror mirror = <ListMirror>(self.shared or self.guarded)
        cdef Script script = guarded if self.shared is None else shared
        cdef Py_ssize_t index, size = len(self.watched)
        if self.cleared:
            mirror.clear(script)
        mirror.delete(script, self.deleted)
        # What is put in front may be leaving another place, which only `rewrite` would notice.
        if self.prepended and mirror.kind.cls is not None:
            if self.overwritten is not None or self.aligned < len(mirror.values):
                self.note_all()
        for index in reversed(range(self.prepended)):
            if not mirror.prepend(script, self.item(mirror, index)):
                self.note_all()
                break
        cdef dict wanted = {} if self.overwritten is None else self.overwritten_items(mirror)
        for index in range(self.prepended + self.aligned, size):
            if index >= len(mirror.values) or not self.is_mirrored(mirror, index):
                wanted[index] = self.item(mirror, index)
        rewrite(mirror, script, wanted, size)
        self.note_all()
        self.aligned, self.cleared, self.deleted = size, False, []
        if self.guarded is not None:
            self.count_places(guarded.gained, 1)
            self.count_places(guarded.lost, -1)

    cdef dict overwritten_items(self, ListMirror mirror):
        cdef Py_ssize_t position
        cdef dict items = {}
        for old_index in sorted(self.overwritten.difference(self.deleted)):
            position = old_index - bisect_left(self.deleted, old_index)
            if position < self.aligned:
                items[self.prepended + position] = self.item(mirror, self.prepended + position)
        return items

    cdef int count_places(self, list items, int step) except -1:
        if items is not None:
            for item in items:
                count_place(item, self, None, step)
        return 0

    cdef int release(self) except -1:
        if self.guarded is not None:
            self.count_places((<ListMirror>self.guarded).values, -1)
        return Record.release(self)


cdef class MapRecord(Record):
    """Notes which keys of a dict have changed, so that a commit visits only those."""

    cdef dict noted_keys

    cdef int note_key(self, object key) except -1:
        self.noted_keys[key] = None
        return 0

    cdef int note_clear(self) except -1:
        return self.note_all()

    cdef int note_all(self) except -1:
        cdef MapMirror mirror = <MapMirror>(self.shared or self.guarded)
        self.noted_keys = dict.fromkeys([*mirror.values, *self.watched])
        return 0

    cdef object commit(self, Script shared, Script guarded):
        cdef MapMirror mirror = <MapMirror>(self.shared or self.guarded)
        cdef dict keys = self.noted_keys
        self.noted_keys = {}
        for key in keys:
            value = (<dict>self.watched).get(key)
            if value is not None and mirror.kind.cls is not None:
                value = self.journal.record_for(mirror.kind.node_of(value))
            if self.shared is None:
                count_place(mirror.values.get(key), self, key, -1)
                count_place(value, self, key, 1)
            mirror.put(guarded if self.shared is None else shared, key, value)
        return keys

    cdef int release(self) except -1:
        if self.guarded is not None:
            for key, item in (<MapMirror>self.guarded).values.items():
                count_place(item, self, key, -1)
        return Record.release(self)


cdef Record collection_record(Journal journal, Field field, object collection):
    cdef Record record
    field = (<StateJournal>journal).stand_ins.get(field, field)
    if field.container == "array":
        record = ListRecord.__new__(ListRecord)
        (<ListRecord>record).deleted = []
    else:
        record = MapRecord.__new__(MapRecord)
    if field.filtered or field.streamed is not None:
        record.guarded = collection_mirror(field)
    else:
        record.shared = collection_mirror(field)
    journal.enrol(record, watched_part(collection))
    return record


cdef class StateJournal(Journal):
    """`stand_ins` has a field that filters for each unmarked one that may lie behind a mark."""

    cdef dict stand_ins
    cdef set concealed

    def __init__(self, Node root not None, types, dict stand_ins not None):
        self.stand_ins = stand_ins
        super().__init__(root, types)

    def conceals(self, Record record not None):
        if self.concealed is None:
            self.concealed = concealed_records(self)
        return record in self.concealed

    cdef int commit(self) except -1:
        Journal.commit(self)
        if self.restructured:
            self.concealed = None
        return 0

    cdef Record new_record(self, Node node):
        cdef ObjectRecord record = ObjectRecord.__new__(ObjectRecord)
        record.cls, record.type_id = self.types[type(node)]
        cdef Layout layout = node.layout
        if record.cls is not type(node):
            layout = record.cls.__layout__
        record.shared = object_mirror(layout.fields, ~layout.private_bits)
        record.layout, record.shared_slots = layout, (<ObjectMirror>record.shared).slots()
        if layout.private_bits:
            record.guarded = object_mirror(layout.fields, layout.private_bits)
        self.enrol(record, node)
        return record
