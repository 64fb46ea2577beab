import json
from pathlib import Path

import pytest

from support import world


class Peer:
    """A session, and what its agent can do."""

    def __init__(self, record):
        self.id, self.path = record["id"], Path(record["path"])
        self.env = {"PARALLEL_CC_SESSION_ID": self.id}

    def claim(self, *args, **options):
        return world.records("pcc-claim", *args, **{"cwd": self.path, **options})

    def edit(self, path, cwd=None, field="file_path", **env):
        """What the edit hook answers."""
        payload = {"cwd": str(cwd or self.path), "tool_input": {field: str(self.path / path)}}
        hook = world.ROOT / "hooks/pcc-hook"
        said = world.run(hook, "edit", stdin=json.dumps(payload), env=self.env | env).stdout
        return json.loads(said)["hookSpecificOutput"] if said else {}

    def inbox(self):
        return world.records("pcc-session", "inbox", cwd=self.path)


@pytest.fixture
def join(repo, agents):
    return lambda name, *flags: Peer(agents.start(repo, name, *flags))


@pytest.fixture
def lead(join):
    """The session in the main checkout."""
    return join("lead")


@pytest.fixture
def auth(lead, join):
    """A session in a workspace."""
    return join("auth")
