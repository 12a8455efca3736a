# cython: language_level=3, auto_pickle=False, cdivision=True
"""Checks and encodes a state in one pass. relica.sim.saving is the reference."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport PyObject
from libc.math cimport isfinite
from libc.stdint cimport uint32_t, uint64_t, uintptr_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, strlen

# Declared on borrowed pointers: the walk runs no Python code, and counts no references.
cdef extern from "Python.h":
    PyObject* Py_None
    PyObject* Py_True
    PyObject* Py_False
    int Py_DTSF_ADD_DOT_0
    Py_ssize_t Py_REFCNT(PyObject*)
    void* Py_TYPE(PyObject*)
    bint PyLong_CheckExact(PyObject*)
    bint PyUnicode_CheckExact(PyObject*)
    bint PyDict_CheckExact(PyObject*)
    bint PyList_CheckExact(PyObject*)
    bint PyFloat_CheckExact(PyObject*)
    long long PyLong_AsLongLongAndOverflow(PyObject*, int*)
    double PyFloat_AS_DOUBLE(PyObject*)
    char* PyOS_double_to_string(double, char, int, int, int*) except NULL
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject*)
    int PyUnicode_KIND(PyObject*)
    void* PyUnicode_DATA(PyObject*)
    uint32_t PyUnicode_READ(int, void*, Py_ssize_t)
    bint PyDict_Next(PyObject*, Py_ssize_t*, PyObject**, PyObject**)
    Py_ssize_t PyList_GET_SIZE(PyObject*)
    PyObject* PyList_GET_ITEM(PyObject*, Py_ssize_t)

cdef enum:
    MAX_DEPTH = 500
    FIRST_CAPACITY = 4096
    LONGEST_SCALAR = 32
    LONGEST_CHARACTER = 12
    FIRST_SEARCH = 64

cdef long long MAX_SAFE_INT = (<long long>1 << 53) - 1
cdef object MAX_INT = int("9" * 300)
cdef const char* HEX_DIGITS = b"0123456789abcdef"

# What follows the backslash for each byte: nothing if it stands for itself, or `u`.
cdef char ESCAPES[256]
for code in range(256):
    ESCAPES[code] = 0 if 32 <= code < 127 else c"u"
for code, letter in zip(b'"\\\b\f\n\r\t', b'"\\bfnrt'):
    ESCAPES[code] = letter


def encode_state(state, type fixed_dict=None, type fixed_list=None):
    """The bytes that `snapshot_json` gives, or None if a restore would change the state.

    The two types are a dict and a list that cannot be edited, and so may be in many places.
    """
    cdef Writer writer = Writer.__new__(Writer)
    writer.fixed_dict, writer.fixed_list = <void*>fixed_dict, <void*>fixed_list
    if not writer.value(<PyObject*>state, 0) or writer.met_one_twice():
        return None
    return PyBytes_FromStringAndSize(writer.text, writer.size)


@cython.final
@cython.internal
cdef class Writer:
    """One snapshot's text. Each method that writes returns 0 for a value that is unfit."""

    cdef void* fixed_dict
    cdef void* fixed_list
    cdef char* text
    cdef Py_ssize_t size, capacity
    # The addresses of the lists and dicts met so far that something else refers to as well.
    cdef uintptr_t* suspects
    cdef Py_ssize_t suspect_count, suspect_capacity

    def __dealloc__(self):
        PyMem_Free(self.text)
        PyMem_Free(self.suspects)

    cdef inline int reserve(self, Py_ssize_t count) except -1:
        return self.grow(count) if self.size + count > self.capacity else 0

    cdef int grow(self, Py_ssize_t count) except -1:
        cdef Py_ssize_t capacity = max(2 * self.capacity, self.size + count, FIRST_CAPACITY)
        cdef char* text = <char*>PyMem_Realloc(self.text, capacity)
        if text == NULL:
            raise MemoryError
        self.text, self.capacity = text, capacity
        return 0

    cdef inline void put(self, char character) noexcept:
        self.text[self.size] = character
        self.size += 1

    cdef inline int put_all(self, const char* text, size_t length) noexcept:
        memcpy(self.text + self.size, text, length)
        self.size += length
        return 1

    cdef inline int value(self, PyObject* value, int depth) except -1:
        """Leaves room for one more character, which is the comma or bracket that follows."""
        self.reserve(LONGEST_SCALAR)
        if PyLong_CheckExact(value):
            return self.integer(value)
        if PyUnicode_CheckExact(value):
            return self.string(value)
        if PyDict_CheckExact(value):
            return self.enter(value, depth) and self.mapping(value, depth + 1)
        if PyList_CheckExact(value):
            return self.enter(value, depth) and self.sequence(value, depth + 1)
        if value == Py_None:
            return self.put_all(b"null", 4)
        if value == Py_True:
            return self.put_all(b"true", 4)
        if value == Py_False:
            return self.put_all(b"false", 5)
        if Py_TYPE(value) == self.fixed_dict:
            return depth < MAX_DEPTH and self.mapping(value, depth + 1)
        if Py_TYPE(value) == self.fixed_list:
            return depth < MAX_DEPTH and self.sequence(value, depth + 1)
        return PyFloat_CheckExact(value) and self.real(PyFloat_AS_DOUBLE(value))

    cdef inline int enter(self, PyObject* container, int depth) except -1:
        if depth >= MAX_DEPTH:
            return 0
        # With one reference, which is its parent's, it cannot be in two places.
        return Py_REFCNT(container) == 1 or self.suspect(container)

    cdef int suspect(self, PyObject* container) except -1:
        cdef uintptr_t* suspects
        if self.suspect_count == self.suspect_capacity:
            # Searching at each doubling ends the walk early where sharing would multiply it.
            if self.met_one_twice():
                return 0
            self.suspect_capacity = max(2 * self.suspect_capacity, FIRST_SEARCH)
            suspects = <uintptr_t*>PyMem_Realloc(
                self.suspects, self.suspect_capacity * sizeof(uintptr_t)
            )
            if suspects == NULL:
                raise MemoryError
            self.suspects = suspects
        self.suspects[self.suspect_count] = <uintptr_t>container
        self.suspect_count += 1
        return 1

    cdef bint met_one_twice(self) noexcept:
        cdef Py_ssize_t index
        if self.suspect_count > 1:
            qsort(self.suspects, self.suspect_count, sizeof(uintptr_t), compare_addresses)
        for index in range(1, self.suspect_count):
            if self.suspects[index] == self.suspects[index - 1]:
                return True
        return False

    cdef int mapping(self, PyObject* mapping, int depth) except -1:
        cdef Py_ssize_t position = 0
        cdef PyObject* key
        cdef PyObject* item
        self.put(c"{")
        while PyDict_Next(mapping, &position, &key, &item):
            if not (PyUnicode_CheckExact(key) and self.string(key)):
                return 0
            self.put(c":")
            if not self.value(item, depth):
                return 0
            self.put(c",")
        return self.close(c"}")

    cdef int sequence(self, PyObject* sequence, int depth) except -1:
        cdef Py_ssize_t index
        self.put(c"[")
        for index in range(PyList_GET_SIZE(sequence)):
            if not self.value(PyList_GET_ITEM(sequence, index), depth):
                return 0
            self.put(c",")
        return self.close(c"]")

    cdef inline int close(self, char bracket) except -1:
        if self.text[self.size - 1] == c",":
            self.size -= 1
        self.reserve(2)
        self.put(bracket)
        return 1

    cdef inline int integer(self, PyObject* value) except -1:
        cdef int overflow
        cdef long long number = PyLong_AsLongLongAndOverflow(value, &overflow)
        if overflow or not -MAX_SAFE_INT <= number <= MAX_SAFE_INT:
            return self.large_integer(<object>value)
        if number < 0:
            self.put(c"-")
        cdef uint64_t rest = -number if number < 0 else number
        cdef uint64_t bound = 10
        self.size += 1
        while rest >= bound:
            bound *= 10
            self.size += 1
        cdef char* digit = self.text + self.size
        while True:
            digit -= 1
            digit[0] = c"0" + rest % 10
            rest //= 10
            if not rest:
                return 1

    cdef int large_integer(self, number) except -1:
        if abs(number) > MAX_INT:
            return 0
        cdef bytes digits = str(number).encode()
        self.reserve(len(digits) + 1)
        return self.put_all(digits, len(digits))

    cdef int real(self, double number) except -1:
        if not isfinite(number):
            return 0
        cdef char* text = PyOS_double_to_string(number, c"r", 0, Py_DTSF_ADD_DOT_0, NULL)
        self.put_all(text, strlen(text))
        PyMem_Free(text)
        return 1

    cdef inline int string(self, PyObject* string) except -1:
        cdef Py_ssize_t index = 0, length = PyUnicode_GET_LENGTH(string)
        cdef const unsigned char* data = <const unsigned char*>PyUnicode_DATA(string)
        self.reserve(length + 3)
        self.put(c'"')
        cdef char* text = self.text + self.size
        if PyUnicode_KIND(string) == 1:
            while index < length and not ESCAPES[data[index]]:
                text[index] = data[index]
                index += 1
            self.size += index
        if index < length and not self.escaped(string, index):
            return 0
        self.put(c'"')
        return 1

    cdef int escaped(self, PyObject* string, Py_ssize_t start) except -1:
        cdef int kind = PyUnicode_KIND(string)
        cdef void* data = PyUnicode_DATA(string)
        cdef uint32_t character, previous = 0
        cdef Py_ssize_t index
        for index in range(start, PyUnicode_GET_LENGTH(string)):
            character = PyUnicode_READ(kind, data, index)
            self.reserve(LONGEST_CHARACTER + 2)
            if character > 0xFFFF:
                self.code_unit(0xD800 | ((character - 0x10000) >> 10))
                self.code_unit(0xDC00 | (character & 0x3FF))
            elif 0xDC00 <= character <= 0xDFFF and 0xD800 <= previous <= 0xDBFF:
                return 0
            elif character > 0xFF or ESCAPES[character] == c"u":
                self.code_unit(character)
            elif ESCAPES[character]:
                self.put(c"\\")
                self.put(ESCAPES[character])
            else:
                self.put(<char>character)
            previous = character
        return 1

    cdef inline void code_unit(self, uint32_t unit) noexcept:
        cdef int shift
        self.put_all(b"\\u", 2)
        for shift in range(12, -1, -4):
            self.put(HEX_DIGITS[(unit >> shift) & 15])


cdef int compare_addresses(const void* one, const void* other) noexcept nogil:
    cdef uintptr_t left = (<const uintptr_t*>one)[0], right = (<const uintptr_t*>other)[0]
    return (left > right) - (left < right)
