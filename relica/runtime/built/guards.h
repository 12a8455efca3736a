/* Goes between mypyc's runtime and the code that it generates, to keep Python's meaning. */

/* All else is private to the file, so GCC drops the unused runtime before it optimises it. */
__attribute__((externally_visible)) PyMODINIT_FUNC PyInit_relica_twin(void);

/* Shallower than Python's recursion limit, so it is always the source that meets that limit. */
#ifdef __OPTIMIZE__
#define RELICA_STACK_BYTES (32 * 1024)
#else
#define RELICA_STACK_BYTES (256 * 1024)
#endif
#define RELICA_PULSES_PER_LOOK 256
#define RELICA_ERROR 2 /* What a function that returns a bool gives when it has raised. */

static int relica_fuel;
static int relica_doubted;
static PyObject *relica_interruption;
static char *relica_stack_floor;

static char relica_begin(void) {
    relica_fuel = RELICA_PULSES_PER_LOOK;
    relica_doubted = 0;
    Py_CLEAR(relica_interruption);
    relica_stack_floor = (char *)__builtin_frame_address(0) - RELICA_STACK_BYTES;
    return 1;
}

static char relica_doubt(void) {
    relica_doubted = 1;
    relica_fuel = 0;
    return 1;
}

/* Once it has raised it always does, so no `except` keeps a loop going. */
static __attribute__((noinline, cold)) char relica_look(char *stack) {
    if (stack < relica_stack_floor) {
        relica_doubt();
        PyErr_SetString(PyExc_RecursionError, "calls are nested too deep for compiled code");
    } else if (relica_interruption) {
        PyErr_SetObject((PyObject *)Py_TYPE(relica_interruption), relica_interruption);
    } else if (PyErr_CheckSignals() < 0) {
        PyObject *kind, *traceback;
        PyErr_Fetch(&kind, &relica_interruption, &traceback);
        PyErr_NormalizeException(&kind, &relica_interruption, &traceback);
        PyErr_Restore(kind, Py_NewRef(relica_interruption), traceback);
    } else if (relica_doubted) {
        PyErr_SetString(PyExc_TypeError, "an error was caught or missed that may not be Python's");
    } else {
        relica_fuel = RELICA_PULSES_PER_LOOK;
        return 1;
    }
    relica_fuel = 0;
    return RELICA_ERROR;
}

static inline char relica_pulse(void) {
    char *stack = __builtin_frame_address(0);
    return likely(--relica_fuel > 0 && stack >= relica_stack_floor) ? 1 : relica_look(stack);
}

/* A set's order depends on how it was filled, so only a copy of its table keeps that order. */
static PyObject *relica_set_like(PyObject *original, PyObject *items) {
    PySetObject *from = (PySetObject *)original;
    PySetObject *to = (PySetObject *)(PySet_Check(from) ? PySet_New(NULL) : PyFrozenSet_New(NULL));
    if (!to) return NULL;
    setentry *table = from->mask == to->mask ? to->table : PyMem_New(setentry, from->mask + 1);
    if (!table) {
        Py_DECREF(to);
        return PyErr_NoMemory();
    }
    for (Py_ssize_t slot = 0, next = 0; slot <= from->mask; slot++) {
        table[slot] = from->table[slot];
        if (table[slot].key && table[slot].hash != -1) { /* Neither empty nor emptied. */
            table[slot].key = Py_NewRef(PyList_GET_ITEM(items, next++));
        }
    }
    to->table = table;
    to->mask = from->mask;
    to->fill = from->fill;
    to->used = from->used;
    return (PyObject *)to;
}

/* So that the C compiler does not count the ways out by an error against inlining. */
__attribute__((cold)) __typeof__(CPy_AddTraceback) CPy_AddTraceback;
__attribute__((cold)) __typeof__(CPy_AttributeError) CPy_AttributeError;
__attribute__((cold)) __typeof__(CPy_TypeErrorTraceback) CPy_TypeErrorTraceback;

/* Python would have gone on with the value that fails a check of its type. */
#define CPy_TypeError(...) (relica_doubt(), CPy_TypeError(__VA_ARGS__))
#define CPy_TypeErrorTraceback(...) (relica_doubt(), CPy_TypeErrorTraceback(__VA_ARGS__))

/* These would pass over a subclass's methods, such as those that keep a catalog from edits. */
#define RELICA_EDIT(edit, failure, list, ...) \
    (likely(PyList_CheckExact(list)) ? edit(list, ##__VA_ARGS__) \
                                     : (CPy_TypeError("plain list", list), failure))
#define PyList_Append(...) RELICA_EDIT(PyList_Append, -1, __VA_ARGS__)
#define PyList_Reverse(...) RELICA_EDIT(PyList_Reverse, -1, __VA_ARGS__)
#define PyList_Sort(...) RELICA_EDIT(PyList_Sort, -1, __VA_ARGS__)
#define CPyList_Clear(...) RELICA_EDIT(CPyList_Clear, RELICA_ERROR, __VA_ARGS__)
#define CPyList_Extend(...) RELICA_EDIT(CPyList_Extend, NULL, __VA_ARGS__)
#define CPyList_Insert(...) RELICA_EDIT(CPyList_Insert, -1, __VA_ARGS__)
#define CPyList_Pop(...) RELICA_EDIT(CPyList_Pop, NULL, __VA_ARGS__)
#define CPyList_PopLast(...) RELICA_EDIT(CPyList_PopLast, NULL, __VA_ARGS__)
#define CPyList_Remove(...) RELICA_EDIT(CPyList_Remove, -1, __VA_ARGS__)
#define CPyList_SetItem(...) RELICA_EDIT(CPyList_SetItem, false, __VA_ARGS__)
#define CPyList_SetItemInt64(...) RELICA_EDIT(CPyList_SetItemInt64, false, __VA_ARGS__)
#define CPySequence_InPlaceConcat(list, other) PyNumber_InPlaceAdd(list, other)
#define CPySequence_InPlaceMultiply(...) RELICA_EDIT(CPySequence_InPlaceMultiply, NULL, __VA_ARGS__)

/* mypyc's own makes two Python integers if a factor is negative or past 2^30, as any roll is. */
static inline CPyTagged relica_multiply(CPyTagged left, CPyTagged right) {
    Py_ssize_t product;
    if (likely(!((left | right) & CPY_INT_TAG))
        && !__builtin_mul_overflow((Py_ssize_t)left, (Py_ssize_t)right >> 1, &product)) {
        return (CPyTagged)product;
    }
    return CPyTagged_Multiply(left, right);
}
#define CPyTagged_Multiply relica_multiply

/* A catalog's dicts read as any dict does, but mypyc cannot know that of a subclass. */
static PyObject *relica_dict_item(PyObject *dict, PyObject *key) {
    static PyTypeObject *of_catalogs;
    if (Py_TYPE(dict) == of_catalogs) {
        PyObject *item = PyDict_GetItemWithError(dict, key);
        if (item || PyErr_Occurred()) return Py_XNewRef(item);
    } else if (!of_catalogs && !strcmp(Py_TYPE(dict)->tp_name, "CatalogDict")) {
        of_catalogs = Py_TYPE(dict);
    }
    /* mypyc would spread a missing tuple over the arguments of its KeyError. */
    return PyTuple_Check(key) ? PyObject_GetItem(dict, key) : CPyDict_GetItem(dict, key);
}
#define CPyDict_GetItem relica_dict_item

/* Python raises if a loop meets more keys than its dict has, which it does if they are swapped.
   The number met so far rides in the upper half of mypyc's offset. */
#define RELICA_NEXT(next, dict, offset) ({ \
    CPyTagged met = (offset) >> 32; \
    __auto_type found = next(dict, (offset) & 0xFFFFFFFF); \
    if (found.f0 && PyDict_CheckExact(dict)) { \
        if (unlikely(met >= PyDict_GET_SIZE(dict))) relica_doubt(); \
        found.f1 |= (met + 1) << 32; \
    } \
    found; \
})
#define CPyDict_NextKey(...) RELICA_NEXT(CPyDict_NextKey, __VA_ARGS__)
#define CPyDict_NextValue(...) RELICA_NEXT(CPyDict_NextValue, __VA_ARGS__)
#define CPyDict_NextItem(...) RELICA_NEXT(CPyDict_NextItem, __VA_ARGS__)

/* A compiled class has a descriptor where its source has an attribute's default. */
static inline PyObject *relica_attribute(PyObject *owner, PyObject *found) {
    if (unlikely(found && Py_IS_TYPE(found, &PyGetSetDescr_Type) && PyType_Check(owner))) {
        Py_DECREF(found);
        relica_doubt();
        return PyErr_Format(PyExc_TypeError, "declare it a ClassVar, to read it from the class");
    }
    return found;
}
#undef CPyObject_GetAttr
#define CPyObject_GetAttr(owner, name) relica_attribute(owner, PyObject_GetAttr(owner, name))
#define CPyObject_GetAttr3(owner, ...) \
    relica_attribute(owner, CPyObject_GetAttr3(owner, __VA_ARGS__))

/* An f-string copies what is declared a str, though an enum that is one prints as its name. */
static inline int relica_are_plain(Py_ssize_t count, PyObject **pieces) {
    while (count--) {
        if (unlikely(Py_TYPE(pieces[count])->tp_str != PyUnicode_Type.tp_str)) {
            CPy_TypeError("plain str", pieces[count]);
            return 0;
        }
    }
    return 1;
}
#define CPyStr_Build(count, ...) \
    (relica_are_plain(count, (PyObject *[]){__VA_ARGS__}) ? CPyStr_Build(count, __VA_ARGS__) : NULL)

/* mypyc's own knows no final sigma. */
#define CPyStr_Lower(text) \
    (PyUnicode_IS_ASCII(text) ? CPyStr_Lower(text) : PyObject_CallMethod(text, "lower", NULL))

/* For Python's own message. */
static inline CPyTagged relica_list_index(PyObject *list, PyObject *item) {
    CPyTagged index = CPyList_Index(list, item);
    if (unlikely(index == CPY_INT_TAG) && PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyErr_Clear();
        Py_XDECREF(PyObject_CallMethod(list, "index", "(O)", item));
    }
    return index;
}
#define CPyList_Index relica_list_index

/* The usual case of each, short enough to be inlined. */
#define RELICA_HOLDS(list, index) \
    likely(!((index) & CPY_INT_TAG) && (index) / 2 < (size_t)PyList_GET_SIZE(list))
static inline PyObject *relica_borrow_item(PyObject *list, CPyTagged index) {
    return RELICA_HOLDS(list, index) ? PyList_GET_ITEM(list, index / 2)
                                     : CPyList_GetItemBorrow(list, index);
}
#define CPyList_GetItemBorrow relica_borrow_item
#define CPyList_GetItem(list, index) Py_XNewRef(relica_borrow_item(list, index))
