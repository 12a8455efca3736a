from relica._core.hunt_fields cimport Field, Names
from relica._core.hunt_types cimport Catalog


cdef class Tables:
    cdef Catalog catalog
    cdef Names names
    cdef object source


cdef Field room_layout()
cdef Field hero_layout()
