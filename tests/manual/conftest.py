import os

import pytest

from manual.examples import NAMED, Examples
from support import boxes, real_agents, world
from support.tmux import Tmux

MAKEFILE = "test:\n\ttest ! -e broken\n"
WORK = '[ -z "$PCC_REPAIR" ] || rm -f broken; echo made > "work-$RANDOM$RANDOM"'


@pytest.fixture
def page(request, repo):
    """The examples of the page that the test is named after. It must get through them all."""
    world.needs("make")
    files = {"Makefile": MAKEFILE, "src/app.py": "LIMIT = 1\n", ".gitignore": "reports/\n"}
    world.commit(repo, files, "Add the app")
    os.environ["PCC_LAND_TEST"] = "make test"
    examples = Examples(NAMED[request.node.name])
    yield examples
    assert examples.left == []


@pytest.fixture
def native(scratch):
    with boxes.provider("bubblewrap", scratch):
        yield


@pytest.fixture
def claude(scratch, repo):
    """The real Claude Code, whose model has it make a new file, and in a repair remove `broken`."""

    def step(request):
        is_in_box = "/work/repo" in str(request)
        return real_agents.Claude.shell(WORK) if is_in_box else "Ready."

    with real_agents.Claude(scratch, step) as agent:
        os.environ.update(agent.settle_in(repo))
        yield agent


@pytest.fixture
def codex(scratch, repo):
    with real_agents.Codex(scratch, "Ready.") as agent:
        os.environ.update(agent.settle_in(repo))
        yield agent


@pytest.fixture
def tmux(scratch):
    with Tmux(scratch) as server:
        os.environ.update(server.env, SHELL="/bin/bash")
        server.env = os.environ
        yield server
