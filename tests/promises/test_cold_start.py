"""Each verb starts in a new interpreter. The warm server imports a whole tool first, and so hides
an import that is missing or that works only in one order."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import world

TOOLS = sorted(path.parent.name for path in (world.ROOT / "packages").glob("pcc_*/__main__.py"))


@pytest.mark.cold
@pytest.mark.parametrize("tool", TOOLS)
def test_every_verb_starts_cold(tool):
    files = (world.ROOT / "packages" / tool / "verbs").glob("*.py")
    verbs = [[f.stem.strip("_").replace("_", "-")] for f in files if f.stem != "__init__"]

    def start(verb):
        # `claude` would pass --help on to Claude Code.
        if verb == ["claude"]:
            return world.run(sys.executable, "-c", f"import {tool}.verbs._claude").stderr
        done = world.run(sys.executable, "-P", "-m", tool, *verb, "--help")
        assert done.stdout.startswith("Usage:"), verb
        return done.stderr

    with ThreadPoolExecutor(2) as pool:
        assert set(pool.map(start, verbs or [[]])) == {""}
