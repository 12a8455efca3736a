# Everything here is for other Cython modules: see hunt_fields.pxd.
