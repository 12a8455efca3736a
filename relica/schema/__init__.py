"""Room state that Colyseus clients decode: declare it as classes, change it by assignment."""

from relica.schema.annotations import (
    Filtered,
    Private,
    Quantized,
    Streamed,
    bigint64,
    biguint64,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    varint,
)
from relica.schema.model import Schema, as_dict
from relica.schema.views import StateView

__all__ = [
    "Filtered",
    "Private",
    "Quantized",
    "Schema",
    "StateView",
    "Streamed",
    "as_dict",
    "bigint64",
    "biguint64",
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "varint",
]
