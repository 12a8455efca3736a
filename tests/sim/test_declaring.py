import pytest

from relica.sim import Simulation


async def waits(self):
    pass


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ({"onTick": lambda self: None}, "Game.onTick would never be used; name it on_tick"),
        ({"engineVersion": 2}, "name it engine_version"),
        ({"on_tick": waits}, "Game.on_tick cannot be async"),
        ({"load_catalog": classmethod(waits)}, "Game.load_catalog cannot be async"),
        ({"effects": "ore"}, "Game.effects must be a tuple"),
        ({"on_tick": lambda self, dt: None}, r"Game.on_tick must take \(self\)"),
        ({"__init__": lambda self: None}, r"must take \(self, state, catalog\)"),
        ({"sample": lambda self, seed: None}, "Game.sample needs @classmethod"),
        ({"tick": lambda self: None}, "would hide self.tick, .* go in on_tick"),
        ({"step": lambda self: None}, "Game.step would be passed over"),
        ({"state": {"gold": 0}}, "add your keys to self.state in on_create"),
    ],
)
def test_a_mistake_that_would_be_silent_is_refused_as_the_class_is_defined(body, complaint):
    with pytest.raises(TypeError, match=complaint):
        type("Game", (Simulation,), body)


def test_a_game_keeps_its_own_names():
    game = type("Game", (Simulation,), {"VIEW": 3, "on_hit": lambda self: None})
    assert game.create("room", [1, 2, 3, 4]).VIEW == 3


def test_an_engine_may_keep_the_state_and_tick_behind_properties():
    body = {"state": property(lambda self: {"tick": 4}), "tick": property(lambda self: 4)}
    game = type("Game", (Simulation,), body)
    assert game.__new__(game).tick == 4
