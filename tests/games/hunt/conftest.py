import pytest

from tests.support.hunts import ENGINES


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param
