import pytest

from support import world
from support.merging import APP


@pytest.fixture
def repo(scratch):
    repo = world.make_repo(scratch / "it's my repo")
    files = {"app.py": APP, "old.txt": "old\n", "gone.txt": "x\n"}
    world.commit(repo, files | {".gitignore": "*.db\n__pycache__\n"})
    return repo
