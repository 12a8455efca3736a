"""Storage on SQLite and PostgreSQL."""

from relica.store.database import Database as Database
from relica.store.database import StoreUnavailable as StoreUnavailable
from relica.store.database import Transaction as Transaction
from relica.store.opening import inspect_database as inspect_database
from relica.store.opening import open_database as open_database
