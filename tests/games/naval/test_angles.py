import math

from relica.games.naval.angles import COSINE, ONE, SINE, TURN, bearing, offset, turn_between


def test_the_tables_are_the_true_values_rounded():
    for angle in range(TURN):
        radians = angle * math.tau / TURN
        assert abs(SINE[angle] - math.sin(radians) * ONE) <= 0.501
        assert abs(COSINE[angle] - math.cos(radians) * ONE) <= 0.501


def test_a_bearing_undoes_an_offset_to_a_tenth_of_a_degree():
    for angle in range(TURN):
        assert abs(turn_between(angle, bearing(*offset(angle, 1_000_000)))) <= 1


def test_north_is_up_and_east_is_right():
    points = [(0, -5), (5, 0), (0, 5), (-5, 0), (0, 0)]
    assert [bearing(*point) for point in points] == [0, 900, 1800, 2700, 0]
