"""`relica audit`."""

from relica.testing import boot
from tests.support.command import relica
from tests.support.orchard import Orchard, good, grower, release


class Broken(Orchard):
    def on_tick(self):
        raise KeyError("tree")

    def quiet_ticks(self):
        return 0


broken = release(Broken)


async def test_leaving_a_paused_room_does_not_make_its_history_count_as_replayed(tmp_path):
    db = tmp_path / "game.db"
    async with boot(good, frozen=True, db=db) as booted:
        _, client, _ = await grower(booted)
        await booted.advance(10)
    async with boot(broken, frozen=True, db=db) as booted:
        await booted.advance(1)
        room = await booted.client(client.token).join_or_create("orchard")
        await room.request("leave")

    done = await relica("audit", f"{__name__}:broken", "--db", str(db))

    assert "0 rooms replayed (0 ticks), 1 could not be, 200 ticks not verified" in done.stdout
    assert done.returncode == 2
