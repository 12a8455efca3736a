"""SQLite, on threads of its own so that the event loop never waits for the disk."""

from relica.store.sqlite.connection import Connection as Connection
from relica.store.sqlite.database import IN_MEMORY as IN_MEMORY
from relica.store.sqlite.database import SqliteDatabase as SqliteDatabase
