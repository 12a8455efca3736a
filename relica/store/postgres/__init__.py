"""PostgreSQL on libpq, which psycopg brings."""

from relica.store.postgres.database import PostgresDatabase as PostgresDatabase
