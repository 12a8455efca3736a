# cython: language_level=3, auto_pickle=False
"""Which parts of a state lie behind a mark, so that a view may take items out of them."""

from relica._core.schema.journal cimport Journal, Record
from relica._core.schema.mirrors cimport CollectionMirror, ObjectMirror
from relica._core.schema.nodes cimport Field


def stand_in(Field field not None, items_hidden_by):
    """As much of a collection's field as its mirror needs, but hiding items with these bits."""
    cdef Field twin = Field.__new__(Field)
    twin.kind, twin.container, twin.streamed = field.kind, field.container, field.streamed
    twin.items_hidden_by, twin.filtered = items_hidden_by, True
    return twin


def concealed_records(Journal journal not None):
    """What unmarked fields lead to from a field that picks its objects, but not from the root."""
    cdef list picked = [], whole = []
    cdef set concealed = set(), public = set(), shown_whole = set()
    spread([journal.root], public, public, picked, whole)
    while picked or whole:
        spread(picked, concealed, public, picked, whole)
        spread(whole, shown_whole, public, picked, whole)
    return concealed


cdef int spread(list starts, set reached, set public, list picked, list whole) except -1:
    """Empties `starts`, follows unmarked fields from them, and lists what marked ones hold."""
    cdef Record record
    cdef Field field
    cdef list pending = starts[:]
    del starts[:]
    while pending:
        record = pending.pop()
        if record in reached or record in public:
            continue
        reached.add(record)
        if record.cls is None:
            (<CollectionMirror>(record.shared or record.guarded)).list_children(pending)
            continue
        for field in (<ObjectMirror>record.shared).fields:
            if field.kind.cls is not None:
                mirror = record.guarded if field.shown_by else record.shared
                child = (<ObjectMirror>mirror).values[field.index]
                if child is not None:
                    place = picked if field.filtered else whole if field.shown_by else pending
                    place.append(child)
    return 0
