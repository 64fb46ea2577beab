import os

import pytest

from support import warm


@pytest.fixture(autouse=True)
def _warm(scratch):
    os.environ.update(warm.variables())
