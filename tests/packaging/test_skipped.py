import os
import subprocess
import sys

from support import world

SKIPPING = """
import pytest

@pytest.mark.parametrize("what", ["bwrap", "codex from npm (run bin/test)", "nomad", "/dev/full"])
def test_it(what):
    pytest.skip(f"needs {what}")
"""


def test_a_run_ends_with_what_to_install_for_the_tests_that_it_skipped(scratch):
    world.write(scratch, {"test_it.py": SKIPPING})
    argv = [sys.executable, "-m", "pytest", "-p", "conftest", "test_it.py"]
    env = os.environ | {"PYTHONPATH": str(world.ROOT / "tests")}
    said = subprocess.run(argv, env=env, capture_output=True, text=True, check=True).stdout
    assert said.splitlines()[-1] == (
        "To run the skipped tests: apt install bubblewrap npm; from conda-forge nomad; "
        "provide /dev/full."
    )
