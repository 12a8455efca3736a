import pytest

from tests.support.hunting import GENEROUS, edited_content, new_hero, serving


@pytest.fixture(scope="session")
def generous_content(tmp_path_factory):
    return edited_content(tmp_path_factory.mktemp("generous") / "content", *GENEROUS)


@pytest.fixture
async def hunt(db_location, generous_content):
    async with serving(db_location, generous_content) as booted:
        yield booted


@pytest.fixture(params=["in town", "in mid-hunt"])
async def veteran(request, hunt):
    """A hero with some levels, gold and items."""
    hero = await new_hero(hunt)
    room = await hero.join()
    await hunt.advance(300)
    await room.request("chest", {"all": True})
    if request.param == "in town":
        await room.request("leave")
    return hero
