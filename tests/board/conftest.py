import os

import pytest

from board import running
from support import warm


@pytest.fixture(autouse=True)
def _warm(scratch):
    os.environ.update(warm.variables())


@pytest.fixture
def board(repo):
    with running.Board(repo) as started:
        yield started
