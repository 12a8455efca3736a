"""A slow census puts off the next by up to a minute, for which no test should wait."""

from unittest.mock import patch

from relica.durable import rooms
from tests.operator.clumsy import clumsy


def counting_often():
    return patch.multiple(rooms, _CENSUS_SECONDS=0.1, _CENSUS_SHARE=0.2)


server = clumsy()
server.on_startup(lambda: counting_often().start())
