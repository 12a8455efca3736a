from app import server

from relica.testing import boot


async def test_a_line_reaches_everyone_in_the_room():
    async with boot(server) as booted:
        ada = await booted.client().join_or_create("chat", {"name": "Ada"})
        bob = await booted.client().join_or_create("chat", {"name": "Bob"})
        await ada.send("say", "Hello")
        state = await bob.wait_for_state(lambda state: state["lines"])
        assert state["lines"] == [{"author": "Ada", "text": "Hello"}]


async def test_someone_who_drops_is_waited_for_and_then_forgotten():
    async with boot(server) as booted:
        ada = await booted.client().join_or_create("chat", {"name": "Ada"})
        bob = await booted.client().join_or_create("chat", {"name": "Bob"})
        await bob.drop()
        await booted.advance(5)
        assert sorted(ada.state["names"].values()) == ["Ada", "Bob"]
        await booted.advance(20)
        assert list(ada.state["names"].values()) == ["Ada"]
