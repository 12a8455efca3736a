"""The end of a run: replays show that what the server paid was right."""

import asyncio
import sys

from load.games import Game
from load.processes import ROOT, relica_environment
from relica.cli.servers import games_of, load_server
from relica.durable.admin.audit import Audit
from relica.store import Database

_SAMPLE = 1000


async def audit_all(game: Game, location: str) -> tuple[str, list[str]]:
    """The summary, and the problems."""
    audit = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "relica", "audit", *game.arguments),
        cwd=ROOT,
        env=relica_environment({"db": location}),
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        lines = (await audit.communicate())[0].decode().splitlines()
    finally:
        if audit.returncode is None:
            audit.kill()
    failed = audit.returncode or ", 0 could not be" not in lines[-1]
    return "".join(lines[-1:]), [f"the audit failed: {' '.join(lines[:3])}"] if failed else []


async def audit_sample(game: Game, database: Database) -> tuple[str, list[str]]:
    """What could not be verified is a problem too, since one set of rules has played it all."""
    audit = Audit(database, games_of(load_server(game.module)))
    found = [finding.text async for finding in audit.findings(sample=_SAMPLE)]
    summary = (
        f"{audit.rooms_replayed} rooms replayed ({audit.ticks_replayed} ticks) and "
        f"{audit.players_checked} players checked, as a sample: {len(found) or 'no'} differences"
    )
    return summary, [f"the audit failed: {' '.join(found[:3])}"] if found else []
