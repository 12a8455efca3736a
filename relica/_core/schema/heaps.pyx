# cython: language_level=3, auto_pickle=False
"""Makes `heapq` check and report what it does to a state's list.

Its C functions write straight into any subclass of `list`, and a game may have imported them by
name before Relica was loaded. So each function object is given a new body, in place, which passes
every other list straight on.
"""

from cpython.mem cimport PyMem_RawMalloc
from cpython.object cimport PyObject

from relica._core.schema.containers cimport StateList

import heapq
from types import BuiltinFunctionType, ModuleType


cdef extern from "Python.h":
    enum: METH_FASTCALL

    ctypedef void* PyCFunction

    ctypedef struct PyMethodDef:
        PyCFunction ml_meth
        int ml_flags

    ctypedef struct PyCFunctionObject:
        PyMethodDef* m_ml
        PyObject* m_self
        void* vectorcall

    object PyCFunction_NewEx(PyMethodDef* definition, object owner, object module_name)
    object PyObject_Vectorcall(object function, PyObject** arguments, size_t count, void* names)


cdef object call(object owner, PyObject** arguments, Py_ssize_t count):
    if count == 0 or not isinstance(<object>arguments[0], StateList):
        return PyObject_Vectorcall(owner.original, arguments, count, NULL)
    cdef StateList heap = <StateList>arguments[0]
    items = heap.checked([<object>arguments[at] for at in range(1, count)])
    try:
        return owner.original(heap, *items)
    finally:  # A comparison that fails leaves the list half sifted.
        heap.report_shuffle()


cdef int reroute(object function) except -1:
    """Builds a function that runs `call`, and has the two trade bodies."""
    cdef PyCFunctionObject* old = <PyCFunctionObject*>function
    cdef PyMethodDef* definition = <PyMethodDef*>PyMem_RawMalloc(sizeof(PyMethodDef))
    if definition == NULL:
        raise MemoryError
    definition[0] = old.m_ml[0]
    definition.ml_meth, definition.ml_flags = <PyCFunction>call, METH_FASTCALL
    owner = ModuleType(function.__module__)  # A function that a module owns is pickled by name.
    owner.original = spare = PyCFunction_NewEx(definition, owner, function.__module__)
    cdef PyCFunctionObject* new = <PyCFunctionObject*>spare
    old.m_ml, new.m_ml = new.m_ml, old.m_ml
    old.m_self, new.m_self = new.m_self, old.m_self
    old.vectorcall, new.vectorcall = new.vectorcall, old.vectorcall
    return 0


def watch_heapq():
    for function in vars(heapq).values():
        if isinstance(function, BuiltinFunctionType) and function.__module__ == "_heapq":
            reroute(function)
