"""Running an audit from a test."""

from relica.durable.admin.audit import Audit
from relica.store import inspect_database
from tests.support.inside import specs_of


async def audit(server, location):
    """(differences, notes, the audit with its counts), beside the server if it is running."""
    database = await inspect_database(location)
    try:
        checking = Audit(database, specs_of(server))
        findings = [finding async for finding in checking.findings()]
    finally:
        await database.close()
    differences = [finding.text for finding in findings if finding.is_difference]
    return differences, [f.text for f in findings if not f.is_difference], checking


async def assert_clean_audit(server, location):
    differences, _, checking = await audit(server, location)
    assert differences == []
    assert checking.rooms_replayed and not checking.rooms_skipped
