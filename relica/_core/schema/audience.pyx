# cython: language_level=3, auto_pickle=False, binding=False
"""The clients that see the same state: which refs they hold, and which edits they must hear."""

from libc.stdint cimport uint64_t

from relica._core.schema.journal cimport Journal, Record
from relica._core.schema.mirrors cimport (
    Edit,
    ListMirror,
    MapMirror,
    Mirror,
    ObjectMirror,
    Script,
    begin,
)
from relica._core.schema.moves cimport rewrite
from relica._core.schema.nodes cimport Field, Node

cdef enum:
    IN_VIEW = 1


cdef class Audience:
    """`grants` maps the id() of an object to the bits that its view was given for it.

    `held` counts references just as the clients' decoders do. `visible` holds the part of a
    record's guarded mirror that they have been sent; an object never granted has no entry.
    `waiting` has the keys of each stream that are yet to be sent. `concealed` has the unmarked
    collections in which a removed item was met, and whether they then lay behind a mark.
    """

    cdef Journal journal
    cdef object view
    cdef dict grants, held, visible, waiting, concealed
    cdef list regranted

    def __init__(self, Journal journal not None, dict grants not None, view=None):
        self.journal, self.grants, self.view = journal, grants, view
        self.held, self.visible, self.waiting, self.regranted = {}, {}, {}, []
        self.concealed = {}
        self.hold([journal.root], set())
        if self.waiting:
            journal.wake()

    def regrant(self, Node node not None):
        self.regranted.append(node)
        self.journal.wake()

    def full_state(self, since=None, own_since=None):
        """With `since`, for a client that may hold the state of any time from then on.

        `own_since` says the same of what this audience alone is shown. 0 promises nothing.
        """
        cdef Script out = Script.__new__(Script)
        self.introduce(out, [self.journal.root], set(self.held), since, own_since)
        return finish(out)

    cdef bytes patch(self):
        if self.journal.restructured or self.regranted or self.waiting:
            return self.restructuring_patch()
        cdef bint holds_all = len(self.held) >= self.journal.settled_size
        if holds_all and not self.journal.guarded_changes:
            return finish(self.journal.shared)
        cdef Edit edit
        cdef Script out = Script.__new__(Script)
        if holds_all:
            out.raw(self.journal.shared.data, self.journal.shared.size)
        else:
            for edit in self.journal.list_edits():
                if edit.ref in self.held:
                    copy_edit(out, edit, None)
        for record in self.changed_in_sight():
            self.refresh(out, record, None)
        return finish(out)

    cdef list changed_in_sight(self):
        """With a view for each player, far fewer are in sight than have changed."""
        cdef dict changed = self.journal.guarded_changes
        if len(changed) <= len(self.visible):
            return [record for record in changed if record in self.visible]
        cdef list records = [record for record in self.visible if record in changed]
        if len(records) > 1:
            records.sort(key=turn_of)
        return records

    cdef bytes restructuring_patch(self):
        cdef Edit edit
        cdef list edits = self.journal.list_edits()
        if len(self.held) < self.journal.settled_size:
            edits = [edit for edit in edits if edit.ref in self.held]
        if self.journal.guarded_changes or self.regranted or self.waiting or self.concealed:
            edits = edits + self.guarded_edits()
        cdef set unknown = set()
        cdef bint anything_left = self.recount(edits, unknown)
        cdef Script out = Script.__new__(Script)
        cdef list mentioned = []
        for edit in edits:
            # The last changes to something that has just gone out of sight may be secret.
            if not anything_left or edit.ref in self.held:
                copy_edit(out, edit, mentioned)
        self.introduce(out, mentioned, unknown, None, None)
        return finish(out)

    cdef bint recount(self, list edits, set unknown) except -1:
        """Fills `unknown` with the refs new to these clients; true if any old one was let go."""
        cdef Edit edit
        cdef list gained = [], lost = []
        for edit in edits:
            if edit.gained is not None:
                gained.extend(edit.gained)
            if edit.lost is not None:
                lost.extend(edit.lost)
        self.hold(gained, unknown)
        return self.let_go(lost)

    cdef int hold(self, list pending, set unknown) except -1:
        cdef Record record
        cdef Script unsent = None
        while pending:
            record = pending.pop()
            count = self.held.get(record, 0)
            self.held[record] = count + 1
            if count:
                continue
            unknown.add(record)
            if self.start_showing(record):
                unsent = unsent or Script.__new__(Script)
                self.refresh(unsent, record, None)
            self.list_children(record, pending)
        return 0

    cdef bint start_showing(self, Record record) except -1:
        if record.guarded is None or (record.cls is not None and not self.grant(record) & IN_VIEW):
            return False
        self.visible[record] = record.guarded.blank()
        return True

    cdef bint let_go(self, list pending) except -1:
        cdef Record record
        cdef Py_ssize_t before = len(self.held)
        while pending:
            record = pending.pop()
            count = self.held.pop(record) - 1
            if count:
                self.held[record] = count
            else:
                self.list_children(record, pending)
                if self.visible.pop(record, None) is not None:
                    self.waiting.pop(record, None)
                    self.concealed.pop(record, None)
        return len(self.held) < before

    cdef int list_children(self, Record record, list children) except -1:
        if record.shared is not None:
            record.shared.list_children(children)
        if record.guarded is not None and record in self.visible:
            (<Mirror>self.visible[record]).list_children(children)
        return 0

    cdef int introduce(self, Script out, list mentioned, set unknown, since, own_since) except -1:
        """Sends the content of each unknown ref, always after an operation that mentions it."""
        cdef Record record
        for record in mentioned:  # Grows as children are mentioned.
            if record not in unknown:
                continue
            unknown.remove(record)
            begin(out, record)
            if record.birth is not None:
                copy_edit(out, record.birth, mentioned)
            elif record.shared is not None:
                describe(out, record.shared, since)
            if record.guarded is not None:
                describe(out, self.visible.get(record) or record.guarded.blank(), own_since)
            if out.gained is not None:
                mentioned.extend(out.gained)
        return 0

    cdef list guarded_edits(self):
        cdef Script script = Script.__new__(Script)
        cdef list edits = []
        for record, keys in self.take_stale().items():
            if record in self.visible:
                self.refresh(script, record, keys)
                edit = script.end(record)
                if edit is not None:
                    edits.append(edit)
        return edits

    cdef dict take_stale(self):
        """The records whose visible part may have changed, with the keys concerned in dicts."""
        cdef Record record
        if not (self.regranted or self.waiting or self.concealed):
            return self.journal.guarded_changes
        cdef dict stale = {
            changed: list(keys or ()) for changed, keys in self.journal.guarded_changes.items()
        }
        for record in self.waiting:
            stale.setdefault(record, [])
        for node in self.regranted:
            record = self.journal.find(node)
            if record is None:
                continue
            if record in self.visible or (record in self.held and self.start_showing(record)):
                stale.setdefault(record, [])
            for holder, key in record.places or ():
                stale.setdefault(holder, []).append(key)
        self.regranted = []
        for record, was_concealed in list(self.concealed.items()):
            if self.conceals(record) != was_concealed:
                keys = stale.setdefault(record, [])
                if isinstance(record.guarded, MapMirror):
                    keys.extend((<MapMirror>record.guarded).values)
        return stale

    cdef bint conceals(self, Record collection) except -1:
        answer = self.concealed[collection] = (<object>self.journal).conceals(collection)
        return answer

    cdef uint64_t grant(self, Record record) except? 0:
        return self.grants.get(id(record.watched), 0) if self.grants else 0

    cdef bint shows(self, Record holder, Field field, Record item) except -1:
        if item is None:
            return False
        cdef uint64_t grant = self.grant(item)
        if grant & field.items_hidden_by:
            return not (field.shown_by or self.conceals(holder))
        return grant & field.items_shown_by != 0 or not field.items_shown_by

    cdef int refresh(self, Script script, Record record, object keys) except -1:
        cdef Mirror mirror = self.visible[record]
        begin(script, record)
        if isinstance(mirror, ObjectMirror):
            return self.refresh_object(script, mirror, record)
        if isinstance(mirror, ListMirror):
            return self.refresh_list(script, mirror, record)
        return self.refresh_map(script, mirror, record, keys)

    cdef int refresh_object(self, Script script, ObjectMirror mirror, Record record) except -1:
        cdef ObjectMirror whole = <ObjectMirror>record.guarded
        cdef uint64_t grant = self.grant(record)
        cdef Field field
        for field in whole.fields:
            if field.shown_by:
                value = whole.values[field.index] if field.shown_by & grant else None
                if field.filtered and field.container is None:
                    value = value if self.shows(record, field, value) else None
                script.assign(mirror.slots(), field, value)
        return 0

    cdef int refresh_list(self, Script script, ListMirror mirror, Record record) except -1:
        cdef ListMirror whole = <ListMirror>record.guarded
        cdef list items = [item for item in whole.values if self.shows(record, whole.field, item)]
        cdef set kept = set(items)
        mirror.delete(script, [at for at, item in enumerate(mirror.values) if item not in kept])
        return rewrite(mirror, script, dict(enumerate(items)), len(items))

    cdef int refresh_map(self, Script script, MapMirror mirror, Record record, keys) except -1:
        cdef dict whole = (<MapMirror>record.guarded).values
        cdef dict waiting = None if mirror.field.streamed is None else self.waiting.pop(record, {})
        for key in whole if keys is None else keys:
            item = whole.get(key)
            if not self.shows(record, mirror.field, item):
                mirror.put(script, key, None)
                if waiting:
                    waiting.pop(key, None)
            elif waiting is None or key in mirror.values:
                mirror.put(script, key, item)
            else:
                waiting[key] = (<Record>item).watched
        if waiting:
            for key in mirror.field.streamed.next_keys(self.view, waiting):
                mirror.put(script, key, whole[key])
                del waiting[key]
        if waiting:
            self.waiting[record] = waiting
        return 0


def turn_of(Record record not None):
    return record.turn


cdef inline int describe(Script out, Mirror mirror, object since) except -1:
    return mirror.describe(out) if since is None else mirror.redescribe(out, since)


cdef inline int copy_edit(Script out, Edit edit, list mentioned) except -1:
    if edit.gained is not None:
        mentioned.extend(edit.gained)
    return out.raw(edit.source.data + edit.start, edit.stop - edit.start)


cdef bytes finish(Script out):
    if not out.size:
        return b""
    # Decoders start at the root, so there is no need to select it.
    cdef Py_ssize_t start = 2 if out.data[1] == 0 else 0
    return out.data[start:out.size]


cdef class Publisher:
    """Commits a journal, and tells each audience. A subclass has `_keep_only(audiences)`."""

    cdef readonly Journal _journal
    cdef readonly dict _audiences

    def __init__(self, Journal journal not None):
        self._journal, self._audiences = journal, {}

    def patches(self, views):
        """What has changed, for each view that has anything to hear.

        Every view must have had a `full_state`. One that is left out is forgotten until its next.
        """
        cdef dict listening = self._listening(views)
        cdef dict patches = {}, distinct = {} if len(listening) > 1 else None
        cdef bint streaming = False
        self._journal.commit()
        for view, audience in listening.items():
            patch = (<Audience?>audience).patch()
            if (<Audience>audience).waiting:
                streaming = True
            if patch:
                patches[view] = patch if distinct is None else distinct.setdefault(patch, patch)
        self._journal.settle()
        if streaming:
            self._journal.wake()
        return patches

    cdef dict _listening(self, object views):
        """Most rooms have one audience, and then there is no need to build this."""
        if len(self._audiences) == 1 and len(views):
            for only in self._audiences:
                for view in views:
                    if view is not only:
                        raise KeyError(view)
            return self._audiences
        cdef dict listening = {view: self._audiences[view] for view in views}
        if len(listening) < len(self._audiences):
            self._keep_only(listening)
        return listening
