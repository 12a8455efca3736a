import pytest

from tests.operator.counting import counting_often


@pytest.fixture
def quick_census():
    with counting_often():
        yield
