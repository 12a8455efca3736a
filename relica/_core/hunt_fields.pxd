from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t

from relica._core.hunt_types cimport Table


cdef enum FieldType:
    UINT8, INT16, INT32, UINT32, INT64, BOOLEAN, TEXT, NAME, STAT_MAP, RECORD, LIST


cdef class Field:
    cdef FieldType type
    cdef str key
    cdef bytes prefix
    cdef Py_ssize_t offset
    cdef Py_ssize_t size
    cdef Py_ssize_t capacity
    cdef Py_ssize_t count_offset
    cdef Table table
    cdef list children
    cdef char* sample

    cdef Field add(self, FieldType type, str key, void* member)
    cdef uint8(self, str key, uint8_t* member)
    cdef int16(self, str key, int16_t* member)
    cdef int32(self, str key, int32_t* member)
    cdef int64(self, str key, int64_t* member)
    cdef boolean(self, str key, uint8_t* member)
    cdef text(self, str key, char* member, Py_ssize_t size)
    cdef name(self, str key, int16_t* member, Table table)
    cdef stat_map(self, str key, int32_t* member)
    cdef Field record(self, str key, void* member)
    cdef Field array(
        self, str key, void* member, Py_ssize_t size, Py_ssize_t capacity, uint8_t* count=*
    )


cdef class Names:
    cdef list by_index
    cdef list by_name


cdef Field layout_of(void* sample)
cdef int load(Field field, object value, char* target, Names names) except -1
cdef bytes to_json(Field field, const char* source, Names names)
