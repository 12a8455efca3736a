# cython: language_level=3, auto_pickle=False
"""One room's record of every object and collection in its state, and of what has changed.

Assignments only leave notes. A commit turns the notes into edits, once for all audiences, and
brings the mirrors up to date. What everyone may see goes into a record's `shared` mirror; private
fields and filtered items go into its `guarded` one, from which each audience takes its part.
"""

from libc.stdint cimport uint64_t

from relica._core.schema.containers cimport StateDict, StateList
from relica._core.schema.mirrors cimport (
    Edit,
    ListMirror,
    MapMirror,
    Mirror,
    ObjectMirror,
    Ref,
    Script,
    list_mirror,
    map_mirror,
    object_mirror,
)
from relica._core.schema.nodes cimport Field, Layout, Node, Watcher

from bisect import bisect_left


cdef class Record(Ref):
    """`places` counts the (filtered collection, key) pairs that hold this object."""

    cdef int wake(self) except -1:
        if not self.queued:
            self.queued = True
            self.journal.queue.append(self)
            self.journal.wake()
        return 0

    cdef int watch(self, object watched) except -1:
        self.watched = watched
        self.next = swap_first_watcher(watched, self)
        self.note_all()
        return self.wake()

    cdef int unwatch(self) except -1:
        cdef Watcher before = swap_first_watcher(self.watched, self.next)
        if before is not self:
            swap_first_watcher(self.watched, before)
            while before.next is not self:
                before = before.next
            before.next = self.next
        self.next = None
        return 0

    cdef int retarget(self, object watched) except -1:
        self.unwatch()
        return self.watch(watched)

    cdef object commit(self, Script shared, Script guarded):
        """Writes the noted changes. A dict returns the keys concerned."""
        raise NotImplementedError

    cdef int release(self) except -1:
        self.journal = None
        return self.unwatch()


cdef Watcher swap_first_watcher(object watched, Watcher new):
    cdef Watcher old
    if isinstance(watched, Node):
        old, (<Node>watched).watcher = (<Node>watched).watcher, new
    elif isinstance(watched, StateList):
        old, (<StateList>watched).watcher = (<StateList>watched).watcher, new
    else:
        old, (<StateDict>watched).watcher = (<StateDict?>watched).watcher, new
    return old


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


cdef class ObjectRecord(Record):
    cdef uint64_t noted_bits

    cdef int note_set(self, Py_ssize_t index) except -1:
        self.noted_bits |= <uint64_t>1 << index
        return 0

    cdef int note_all(self) except -1:
        self.noted_bits = ~(<uint64_t>0)
        return 0

    cdef ObjectMirror mirror_of(self, Field field):
        return <ObjectMirror>(self.guarded if field.shown_by else self.shared)

    cdef int retarget(self, object watched) except -1:
        cdef Field field
        for field in (<ObjectMirror>self.shared).fields:
            if field.container is not None:
                collection = (<Node>watched).values[field.slot]
                (<Record>self.mirror_of(field).values[field.index]).retarget(collection)
        return Record.retarget(self, watched)

    cdef object commit(self, Script shared, Script guarded):
        cdef Field field
        cdef ObjectMirror mirror
        cdef tuple fields = (<ObjectMirror>self.shared).fields
        cdef Py_ssize_t index
        for index in range(len(fields)):
            if not self.noted_bits >> index & 1:
                continue
            field = <Field>fields[index]
            mirror = self.mirror_of(field)
            value = (<Node>self.watched).values[field.slot]
            if field.container is not None:
                value = mirror.values[index] or collection_record(self.journal, field, value)
            elif field.kind.cls is not None and value is not None:
                value = self.journal.record_for(value)
            mirror.put(guarded if field.shown_by else shared, index, value)
        self.noted_bits = 0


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

    cdef object item(self, ListMirror mirror, Py_ssize_t index):
        value = (<list>self.watched)[index]
        return value if mirror.kind.cls is None else self.journal.record_for(value)

    cdef object commit(self, Script shared, Script guarded):
        cdef ListMirror mirror = <ListMirror>(self.shared or self.guarded)
        cdef Script script = guarded if self.shared is None else shared
        cdef Py_ssize_t index, size = len(self.watched)
        if self.cleared:
            mirror.clear(script)
        mirror.delete(script, self.deleted)
        for index in reversed(range(self.prepended)):
            if not mirror.prepend(script, self.item(mirror, index)):
                self.note_all()
                break
        if self.overwritten is not None:
            self.commit_overwritten(mirror, script)
        for index in range(self.prepended + self.aligned, size):
            mirror.put(script, index, self.item(mirror, index))
        mirror.truncate(script, size)
        self.note_all()
        self.aligned, self.cleared, self.deleted = size, False, []
        self.count_places(guarded.gained, 1)
        self.count_places(guarded.lost, -1)

    cdef int commit_overwritten(self, ListMirror mirror, Script script) except -1:
        cdef Py_ssize_t index, position
        for old_index in sorted(self.overwritten.difference(self.deleted)):
            position = old_index - bisect_left(self.deleted, old_index)
            if position < self.aligned:
                index = self.prepended + position
                mirror.put(script, index, self.item(mirror, index))
        return 0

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
    cdef dict noted_keys
    cdef bint cleared

    cdef int note_key(self, object key) except -1:
        self.noted_keys[key] = None
        return 0

    cdef int note_clear(self) except -1:
        # Audiences follow a filtered dict key by key.
        if self.shared is None:
            return self.note_all()
        self.cleared, self.noted_keys = True, {}
        return 0

    cdef int note_all(self) except -1:
        cdef MapMirror mirror = <MapMirror>(self.shared or self.guarded)
        self.noted_keys = dict.fromkeys([*mirror.values, *self.watched])
        return 0

    cdef object commit(self, Script shared, Script guarded):
        cdef MapMirror mirror = <MapMirror>(self.shared or self.guarded)
        cdef dict keys = self.noted_keys
        if self.cleared:
            mirror.clear(shared)
        self.cleared, self.noted_keys = False, {}
        for key in keys:
            value = (<dict>self.watched).get(key)
            if value is not None and mirror.kind.cls is not None:
                value = self.journal.record_for(value)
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
    cdef Mirror mirror
    if isinstance(collection, StateList):
        record, mirror = ListRecord.__new__(ListRecord), list_mirror(field.kind)
        (<ListRecord>record).deleted = []
    else:
        record, mirror = MapRecord.__new__(MapRecord), map_mirror(field.kind)
    if field.filtered:
        record.guarded = mirror
    else:
        record.shared = mirror
    journal.enrol(record, collection)
    return record


cdef class Journal:
    """`types` maps an object's class to the class that clients know it as, and that one's id."""

    def __init__(self, Node root not None, types):
        self.types = types
        self.queue, self.edits, self.guarded_changes = [], [], {}
        self.root = self.record_for(root)
        self.root.holders = 1
        self.commit()
        self.settle()

    def replace_root(self, Node root not None):
        self.root.retarget(root)
        self.guarded_changes[self.root] = None

    def close(self):
        """Stops watching, so that an object which outlives the room does not keep it alive."""
        release_unheld([self.root])
        self.on_change, self.queue = None, []

    cdef int wake(self) except -1:
        if not self.awake:
            self.awake = True
            if self.on_change is not None:
                self.on_change()
        return 0

    cdef int enrol(self, Record record, object watched) except -1:
        # Ids are never reused: a client that reconnects may still hold any old one.
        record.journal, record.ref_id, record.newborn = self, self.next_ref_id, True
        self.next_ref_id += 1
        return record.watch(watched)

    cdef Record find(self, Node node):
        cdef Watcher watcher = node.watcher
        while watcher is not None and (<Record>watcher).journal is not self:
            watcher = watcher.next
        return <Record>watcher

    cdef Record record_for(self, Node node):
        cdef Record record = self.find(node)
        if record is not None:
            return record
        record = ObjectRecord.__new__(ObjectRecord)
        record.cls, record.type_id = self.types[type(node)]
        cdef Layout layout = node.layout
        if record.cls is not type(node):
            layout = record.cls.__layout__
        record.shared = object_mirror(layout.fields, ~layout.private_bits)
        if layout.private_bits:
            record.guarded = object_mirror(layout.fields, layout.private_bits)
        self.enrol(record, node)
        return record

    cdef int commit(self) except -1:
        cdef Script shared = Script.__new__(Script), guarded = Script.__new__(Script)
        cdef list lost = []
        self.awake = True
        for record in self.queue:  # New children join the queue as they are met.
            self.commit_record(<Record>record, shared, guarded, lost)
        # Only now, so that an object that moved keeps its id.
        return release_unheld(lost)

    cdef int commit_record(self, Record record, Script shared, Script guarded, list lost) except -1:
        shared.begin(record)
        guarded.begin(record)
        keys = record.commit(shared, guarded)
        count_holders(shared, lost)
        count_holders(guarded, lost)
        cdef Edit edit = shared.end()
        if record.newborn:
            record.birth = edit
            return 0
        if edit is not None:
            self.edits.append(edit)
        if guarded.size != guarded.start:
            self.guarded_changes[record] = keys
        return 0

    cdef int settle(self) except -1:
        """Forgets the last commit, once every audience has heard it."""
        cdef Record record
        for record in self.queue:
            record.queued, record.newborn, record.birth = False, False, None
        self.queue, self.edits, self.guarded_changes, self.awake = [], [], {}, False
        return 0


cdef inline int count_holders(Script script, list lost) except -1:
    if script.gained is not None:
        for child in script.gained:
            (<Record>child).holders += 1
    if script.lost is not None:
        lost.extend(script.lost)
    return 0


cdef int release_unheld(list lost) except -1:
    cdef Record record
    while lost:
        record = lost.pop()
        record.holders -= 1
        if record.holders == 0:
            record.release()
            if record.shared is not None:
                record.shared.list_children(lost)
            if record.guarded is not None:
                record.guarded.list_children(lost)
    return 0
