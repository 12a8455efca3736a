# cython: language_level=3
"""Asks the processor for rooms before they are played. Of 100,000, none is in its cache."""

from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport Py_TYPE


cdef extern from *:
    void __builtin_prefetch(const void* address) noexcept

cdef enum:
    LINE_BYTES = 64
    RUN_BYTES = 3 * LINE_BYTES


def prefetch(list runs not None):
    """Many requests wait for memory together, where playing would wait for each in turn."""
    cdef Py_ssize_t index
    for index in range(len(runs)):
        fetch(<const char*>PyList_GET_ITEM(runs, index), 0, RUN_BYTES)
    for run in runs:
        sim = run.sim
        fetch(<const char*><void*>sim, LINE_BYTES, Py_TYPE(sim).tp_basicsize)


cdef inline void fetch(const char* start, Py_ssize_t offset, Py_ssize_t size) noexcept:
    while offset < size:
        __builtin_prefetch(start + offset)
        offset += LINE_BYTES
