from relica import Leaderboard
from relica.durable import leaderboards
from tests.support.ranked import quarrier, quarry
from tests.support.waiting import eventually


async def test_each_process_shows_the_scores_of_all_and_either_keeps_them_fresh(
    machines, monkeypatch
):
    monkeypatch.setattr(leaderboards, "_SHARE", 1)  # Or the wait grows with the machine's load.
    boards = {name: Leaderboard(refresh_seconds=1) for name in ("longest", "shortest")}
    here, there = [await machines.start(quarry(leaderboards=boards)) for _ in range(2)]
    for booted, lap in ((here, "3"), (there, "8")):
        await (await quarrier(booted))[1].request("lap", lap)

    async def all_are_shown():
        pages = [await one.server.game("quarry").leaderboard("longest") for one in (here, there)]
        return [[line.score for line in page.standings] for page in pages] == [[8, 3]] * 2

    await eventually(all_are_shown)
