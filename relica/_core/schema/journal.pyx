# cython: language_level=3, auto_pickle=False
"""One room's record of every object and collection in its state, and of what has changed.

Assignments only leave notes. A commit turns the notes into edits, once for all audiences, and
brings the mirrors up to date. What everyone may see goes into a record's `shared` mirror; private
fields and filtered items go into its `guarded` one, from which each audience takes its part.
"""

from relica._core.schema.containers cimport StateDict, StateList
from relica._core.schema.mirrors cimport Ref, Script, begin
from relica._core.schema.nodes cimport Backlog, Node, Watcher


cdef class Record(Ref):
    """`places` counts the (record, key) pairs that hold this object and filter what they hold.

    During a commit, `stop` is where its operations end in the journal's shared script, and `turn`
    is its place among the guarded changes.
    """

    cdef int wake(self) except -1:
        return 0 if self.queued else enqueue(self)

    cdef int watch(self, object watched) except -1:
        self.watched = watched
        self.next = swap_first_watcher(watched, self)
        if self.next is None and isinstance(watched, Node):
            (<Node>watched).backlog = self.journal.backlog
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

    cdef bint commit_fixed(self, Script shared) except -1:
        """A short cut for `commit`, if only public numbers of a fixed width have changed."""
        return False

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
        if (<Node>watched).backlog is not None:
            (<Node>watched).backlog.drain()
        old, (<Node>watched).watcher = (<Node>watched).watcher, new
        (<Node>watched).backlog = None
    elif isinstance(watched, StateList):
        old, (<StateList>watched).watcher = (<StateList>watched).watcher, new
    else:
        old, (<StateDict>watched).watcher = (<StateDict?>watched).watcher, new
    return old


cdef class Journal:
    """`types` maps an object's class to the class that clients know it as, and that one's id.

    `size` counts the records, and `settled_size` those that there were before this commit.
    Most commits change only primitives, and then the `shared` script is sent as it stands. One
    in which a child comes or goes is `restructured`, and is cut into `edits`.
    """

    def __init__(self, Node root not None, types):
        self.types, self.backlog = types, Backlog.__new__(Backlog)
        self.queue, self.guarded_changes = [], {}
        self.shared, self.guarded = Script.__new__(Script), Script.__new__(Script)
        self.root = self.record_for(root)
        self.root.holders = 1
        self.commit()
        self.settle()

    def replace_root(self, Node root not None):
        self.root.retarget(root)

    def close(self):
        """Stops watching, so that an object which outlives the room does not keep it alive."""
        self.close_backlog()
        release_unheld([self.root])
        self.on_change, self.queue = None, []

    cdef int wake(self) except -1:
        if not self.awake:
            self.awake = self.backlog.is_open = True
            if self.on_change is not None:
                self.on_change()
        return 0

    cdef int close_backlog(self) except -1:
        self.backlog.is_open = False
        return self.backlog.drain()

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
        cdef list lost = []
        self.awake, self.committed = True, self.queue
        self.close_backlog()
        try:
            for record in self.queue:  # New children join the queue as they are met.
                if self.restructured or not (<Record>record).commit_fixed(self.shared):
                    self.commit_record(<Record>record, lost)
        except BaseException:  # The script ends in half an operation, which must not be sent.
            self.restructured = True
            self.list_edits()
            raise
        # Only now, so that an object that moved keeps its id.
        release_unheld(lost)
        for record in self.queue:
            (<Record>record).queued = False
        self.queue = []
        return 0

    cdef int commit_record(self, Record record, list lost) except -1:
        begin(self.shared, record)
        if record.guarded is not None:
            begin(self.guarded, record)
        keys = record.commit(self.shared, self.guarded)
        if count_holders(self.shared, lost) or record.newborn:
            self.restructured = True
        if record.guarded is not None and self.guarded.size != self.guarded.start:
            if count_holders(self.guarded, lost):
                self.restructured = True
            if not record.newborn:
                record.turn = len(self.guarded_changes)
                self.guarded_changes[record] = keys
        if not self.restructured:
            record.stop = self.shared.size
            return 0
        edits, edit = self.list_edits(), self.shared.end(record)
        if record.newborn:
            record.birth = edit
        elif edit is not None:
            edits.append(edit)
        return 0

    cdef list list_edits(self):
        cdef Record record
        cdef Py_ssize_t start = 0
        if self.edits is None:
            self.edits = []
            for record in self.committed:
                if record.stop > start:
                    self.edits.append(self.shared.part(record, start, record.stop))
                    start = record.stop
        return self.edits

    cdef int settle(self) except -1:
        """Forgets the last commit, once every audience has heard it."""
        cdef Record record
        if self.restructured:
            for record in self.committed:
                record.newborn, record.birth = False, None
        self.shared.reset()
        self.guarded.reset()
        if self.guarded_changes:
            self.guarded_changes = {}
        self.settled_size, self.committed, self.edits = self.size, None, None
        self.restructured = self.awake = False
        return self.wake() if self.queue else 0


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
