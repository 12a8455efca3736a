"""The hunt's own tables, and clearing a hero out of them."""

from relica import Sql

MIGRATIONS = (
    "CREATE TABLE hunt_carries (hero_id TEXT PRIMARY KEY, carry TEXT NOT NULL)",
    """CREATE TABLE hunt_marks (
        hero_id TEXT PRIMARY KEY, at_ms BIGINT NOT NULL, seen TEXT NOT NULL)""",
    """CREATE TABLE hunt_gifts (
        hero_id TEXT NOT NULL, number BIGINT NOT NULL, giver_id TEXT, giver_name TEXT,
        contents TEXT NOT NULL, PRIMARY KEY (hero_id, number))""",
    "CREATE INDEX hunt_gifts_by_giver ON hunt_gifts (giver_id)",
)


def forgetting(hero_id: str) -> list[Sql]:
    """What it gave stays in the others' lists, from nobody."""
    tables = ("hunt_carries", "hunt_marks", "hunt_gifts")
    unsign = "UPDATE hunt_gifts SET giver_id = NULL, giver_name = NULL WHERE giver_id = $1"
    statements = [*(f"DELETE FROM {table} WHERE hero_id = $1" for table in tables), unsign]
    return [Sql(statement, hero_id) for statement in statements]
