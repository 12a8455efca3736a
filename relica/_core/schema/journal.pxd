from relica._core.schema.mirrors cimport Edit, Mirror, Ref, Script
from relica._core.schema.nodes cimport Backlog, Node


cdef class Journal


cdef class Record(Ref):
    cdef Journal journal
    cdef Mirror shared, guarded
    cdef Py_ssize_t holders, stop, turn
    cdef bint queued, newborn
    cdef Edit birth
    cdef dict places

    cdef int watch(self, object watched) except -1
    cdef int unwatch(self) except -1
    cdef int retarget(self, object watched) except -1
    cdef bint commit_fixed(self, Script shared) except -1
    cdef object commit(self, Script shared, Script guarded)
    cdef int release(self) except -1


cdef class Journal:
    cdef public object on_change
    cdef object types
    cdef Record root
    cdef long long next_ref_id
    cdef Py_ssize_t size, settled_size
    cdef bint awake, restructured
    cdef list queue, committed, edits
    cdef Script shared, guarded
    cdef Backlog backlog
    cdef dict guarded_changes

    cdef int wake(self) except -1
    cdef int close_backlog(self) except -1
    cdef int enrol(self, Record record, object watched) except -1
    cdef Record find(self, Node node)
    cdef Record record_for(self, Node node)
    cdef Record new_record(self, Node node)
    cdef int commit(self) except -1
    cdef int commit_record(self, Record record, list lost) except -1
    cdef list list_edits(self)
    cdef int settle(self) except -1


cdef inline int enqueue(Record record) except -1:
    if record.journal.backlog.count:
        record.journal.backlog.drain()
    record.queued, record.stop = True, 0
    record.journal.queue.append(record)
    return 0 if record.journal.awake else record.journal.wake()
