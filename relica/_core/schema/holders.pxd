cdef object watched_part(object collection)
