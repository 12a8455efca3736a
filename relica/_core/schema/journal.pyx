# cython: language_level=3, auto_pickle=False
"""One room's record of every object and collection in its state, and of what has changed.

Assignments only leave notes. A commit turns the notes into edits, once for all audiences, and
brings the mirrors up to date. What everyone may see goes into a record's `shared` mirror; private
fields and filtered items go into its `guarded` one, from which each audience takes its part.
"""

from relica._core.schema.containers cimport StateDict, StateList
from relica._core.schema.mirrors cimport Edit, Ref, Script
from relica._core.schema.nodes cimport Node, Watcher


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
        self.journal.size -= 1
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


cdef class Journal:
    """`types` maps an object's class to the class that clients know it as, and that one's id.

    `size` counts the records, and `settled_size` those that there were before this commit.
    `merged` is all of the commit's edits as one, if they only change primitives.
    """

    def __init__(self, Node root not None, types):
        self.types = types
        self.queue, self.edits, self.guarded_changes = [], [], {}
        self.root = self.record_for(root)
        self.root.holders = 1
        self.commit()
        self.settle()

    def replace_root(self, Node root not None):
        self.root.retarget(root)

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
        self.size += 1
        return record.watch(watched)

    cdef Record find(self, Node node):
        cdef Watcher watcher = node.watcher
        while watcher is not None and (<Record>watcher).journal is not self:
            watcher = watcher.next
        return <Record>watcher

    cdef Record record_for(self, Node node):
        cdef Record record = self.find(node)
        return self.new_record(node) if record is None else record

    cdef Record new_record(self, Node node):
        raise NotImplementedError

    cdef int commit(self) except -1:
        cdef Script shared = Script.__new__(Script), guarded = Script.__new__(Script)
        cdef list lost = []
        cdef bint restructured = False
        self.awake = True
        for record in self.queue:  # New children join the queue as they are met.
            restructured |= self.commit_record(<Record>record, shared, guarded, lost)
        if not restructured:
            shared.start = 0
            self.merged = shared.end(None)
        # Only now, so that an object that moved keeps its id.
        return release_unheld(lost)

    cdef int commit_record(self, Record record, Script shared, Script guarded, list lost) except -1:
        """True if a child came or went."""
        shared.begin(record)
        if record.guarded is not None:
            guarded.begin(record)
        keys = record.commit(shared, guarded)
        cdef bint restructured = count_holders(shared, lost) or record.newborn
        cdef Edit edit = shared.end(record)
        if record.newborn:
            record.birth = edit
        elif edit is not None:
            self.edits.append(edit)
        if record.guarded is not None and guarded.size != guarded.start:
            restructured |= count_holders(guarded, lost)
            if not record.newborn:
                self.guarded_changes[record] = keys
        return restructured

    cdef int settle(self) except -1:
        """Forgets the last commit, once every audience has heard it."""
        cdef Record record
        for item in self.queue:
            record = <Record>item
            record.queued = False
            if record.newborn:
                record.newborn, record.birth = False, None
        self.settled_size, self.merged = self.size, None
        self.queue, self.edits, self.guarded_changes, self.awake = [], [], {}, False
        return 0


cdef inline int count_holders(Script script, list lost) except -1:
    if script.gained is not None:
        for child in script.gained:
            (<Record>child).holders += 1
    if script.lost is not None:
        lost.extend(script.lost)
    return script.gained is not None or script.lost is not None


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
