import pytest

from board import running


@pytest.fixture
def board(repo):
    with running.Board(repo) as started:
        yield started
