"""Room state that Colyseus clients decode: declare it as classes, change it by assignment."""

from relica.schema.model import Schema
from relica.schema.views import StateView

__all__ = ["Schema", "StateView"]
