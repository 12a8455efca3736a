# cython: language_level=3, auto_pickle=False, cdivision=True
"""One table of fields both loads a struct from plain data and writes it as JSON."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.list cimport PyList_GET_ITEM, PyList_GET_SIZE
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from relica._core.hunt_types cimport STAT_COUNT, STATS


cdef enum:
    # The fullest room takes under 10,000 bytes, and no single value takes over 1,000.
    JSON_BYTES = 16384
    VALUE_BYTES = 1024
    NO_COUNT = -1


@cython.final
cdef class Field:
    """A member of a struct. Its offset is measured on a sample of that struct."""

    cdef Field add(self, FieldType type, str key, void* member):
        cdef Field field = layout_of(member)
        field.type = type
        field.key = key
        field.prefix = f'{"," if self.children else ""}"{key}":'.encode()
        field.offset = <char*>member - self.sample
        self.children.append(field)
        return field

    cdef uint8(self, str key, uint8_t* member):
        self.add(UINT8, key, member)

    cdef int16(self, str key, int16_t* member):
        self.add(INT16, key, member)

    cdef int32(self, str key, int32_t* member):
        self.add(INT32, key, member)

    cdef int64(self, str key, int64_t* member):
        self.add(INT64, key, member)

    cdef boolean(self, str key, uint8_t* member):
        self.add(BOOLEAN, key, member)

    cdef text(self, str key, char* member, Py_ssize_t size):
        self.add(TEXT, key, member).size = size

    cdef name(self, str key, int16_t* member, Table table):
        self.add(NAME, key, member).table = table

    cdef stat_map(self, str key, int32_t* member):
        self.add(STAT_MAP, key, member)

    cdef Field record(self, str key, void* member):
        return self.add(RECORD, key, member)

    cdef Field array(
        self, str key, void* member, Py_ssize_t size, Py_ssize_t capacity, uint8_t* count=NULL
    ):
        """Give the result one field, for its first entry. Without `count`, it is written full."""
        cdef Field field = self.add(LIST, key, member)
        field.size = size
        field.capacity = capacity
        field.count_offset = NO_COUNT if count == NULL else <char*>count - self.sample
        return field


@cython.final
cdef class Names:
    """The names in each `Table`."""

    def __init__(self, tables):
        self.by_index = [list(table) for table in tables]
        self.by_name = [{name: index for index, name in enumerate(table)} for table in tables]


cdef Field layout_of(void* sample):
    cdef Field field = Field.__new__(Field)
    field.type = RECORD
    field.children = []
    field.sample = <char*>sample
    return field


cdef int load(Field field, object value, char* parent, Names names) except -1:
    """Fill zeroed memory. Whatever does not fit its member raises; None leaves it zero."""
    cdef char* target = parent + field.offset
    cdef Field child
    if value is None:
        return 0
    if field.type == UINT8 or field.type == BOOLEAN:
        (<uint8_t*>target)[0] = value
    elif field.type == INT16:
        (<int16_t*>target)[0] = value
    elif field.type == INT32:
        (<int32_t*>target)[0] = value
    elif field.type == UINT32:
        (<uint32_t*>target)[0] = value
    elif field.type == INT64:
        (<int64_t*>target)[0] = value
    elif field.type == TEXT:
        load_text(field, value, target)
    elif field.type == NAME:
        (<int16_t*>target)[0] = names.by_name[<int>field.table][value]
    elif field.type == STAT_MAP:
        for stat, amount in (<dict?>value).items():
            (<int32_t*>target)[<int>names.by_name[<int>STATS][stat]] = amount
    elif field.type == RECORD:
        for child in field.children:
            load(child, (<dict?>value).get(child.key), target, names)
    else:
        load_list(field, value, parent, names)
    return 0


cdef int load_text(Field field, str value, char* target) except -1:
    cdef Py_ssize_t length
    cdef const char* utf8 = PyUnicode_AsUTF8AndSize(value, &length)
    if length >= field.size:
        raise ValueError(f"{field.key} holds at most {field.size - 1} bytes")
    memcpy(target, utf8, length)
    return 0


cdef int load_list(Field field, list values, char* parent, Names names) except -1:
    cdef Py_ssize_t index, count = len(values)
    if count > field.capacity:
        raise ValueError(f"{field.key} holds at most {field.capacity} entries")
    for index in range(count):
        load(field.children[0], values[index], parent + field.offset + index * field.size, names)
    if field.count_offset != NO_COUNT:
        (<uint8_t*>parent)[field.count_offset] = count
    return 0


cdef bytes to_json(Field field, const char* source, Names names):
    cdef char buffer[JSON_BYTES]
    cdef char* end = write(field, source, names, buffer, buffer + JSON_BYTES - VALUE_BYTES)
    return PyBytes_FromStringAndSize(buffer, end - buffer)


cdef char* write(
    Field field, const char* parent, Names names, char* out, char* limit
) except NULL:
    """Append the field's value at `out`, and return the new end."""
    cdef const char* source = parent + field.offset
    if out > limit:
        raise OverflowError("a hunt's snapshot outgrew its buffer")
    if field.type == INT32:
        return write_int(out, (<const int32_t*>source)[0])
    if field.type == UINT8:
        return write_int(out, (<const uint8_t*>source)[0])
    if field.type == INT16:
        return write_int(out, (<const int16_t*>source)[0])
    if field.type == UINT32:
        return write_int(out, (<const uint32_t*>source)[0])
    if field.type == INT64:
        return write_int(out, (<const int64_t*>source)[0])
    if field.type == BOOLEAN:
        return write_bytes(out, b"true", 4) if source[0] else write_bytes(out, b"false", 5)
    if field.type == TEXT:
        return write_text(out, source)
    if field.type == NAME:
        return write_name(out, names, field.table, (<const int16_t*>source)[0])
    if field.type == STAT_MAP:
        return write_stats(out, names, <const int32_t*>source)
    if field.type == RECORD:
        return write_record(field, source, names, out, limit)
    return write_list(field, parent, names, out, limit)


cdef char* write_record(
    Field field, const char* source, Names names, char* out, char* limit
) except NULL:
    cdef Field child
    cdef Py_ssize_t index
    out = write_char(out, b"{")
    for index in range(PyList_GET_SIZE(field.children)):
        child = <Field>PyList_GET_ITEM(field.children, index)
        out = write_bytes(out, PyBytes_AS_STRING(child.prefix), PyBytes_GET_SIZE(child.prefix))
        out = write(child, source, names, out, limit)
    return write_char(out, b"}")


cdef char* write_list(
    Field field, const char* parent, Names names, char* out, char* limit
) except NULL:
    cdef Field entry = field.children[0]
    cdef Py_ssize_t index, count = field.capacity
    if field.count_offset != NO_COUNT:
        count = (<const uint8_t*>parent)[field.count_offset]
    out = write_char(out, b"[")
    for index in range(count):
        if index:
            out = write_char(out, b",")
        out = write(entry, parent + field.offset + index * field.size, names, out, limit)
    return write_char(out, b"]")


cdef char* write_stats(char* out, Names names, const int32_t* stats) except NULL:
    cdef int stat
    cdef char* first = write_char(out, b"{")
    out = first
    for stat in range(<int>STAT_COUNT):
        if stats[stat]:
            if out != first:
                out = write_char(out, b",")
            out = write_char(write_name(out, names, STATS, stat), b":")
            out = write_int(out, stats[stat])
    return write_char(out, b"}")


cdef inline char* write_name(char* out, Names names, Table table, int index) except NULL:
    cdef Py_ssize_t length
    name = (<list>names.by_index[<int>table])[index]
    cdef const char* ascii = PyUnicode_AsUTF8AndSize(name, &length)
    return write_char(write_bytes(write_char(out, b'"'), ascii, length), b'"')


cdef inline char* write_text(char* out, const char* text) noexcept nogil:
    # Text has no control characters, so only these two need escaping.
    out = write_char(out, b'"')
    while text[0]:
        if text[0] == b'"' or text[0] == b"\\":
            out = write_char(out, b"\\")
        out = write_char(out, text[0])
        text += 1
    return write_char(out, b'"')


cdef inline char* write_int(char* out, int64_t value) noexcept nogil:
    cdef char digits[20]
    cdef int count = 0
    cdef uint64_t rest = <uint64_t>value
    if value < 0:
        out = write_char(out, b"-")
        rest = 0 - rest
    while rest or not count:
        digits[count] = <char>(48 + rest % 10)
        rest //= 10
        count += 1
    while count:
        count -= 1
        out = write_char(out, digits[count])
    return out


cdef inline char* write_bytes(char* out, const char* data, Py_ssize_t length) noexcept nogil:
    memcpy(out, data, length)
    return out + length


cdef inline char* write_char(char* out, char character) noexcept nogil:
    out[0] = character
    return out + 1
