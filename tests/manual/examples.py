"""The commands in a page's examples, to be run in their order."""

import os
import re
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import world

PAGES = [world.ROOT / "README.md", *sorted((world.ROOT / "docs").glob("*.md"))]
NAMED = {f"test_{page.stem.lower().replace('-', '_')}": page for page in PAGES}
# The alias and `pcd` come from the profile, as they do for a reader.
PROFILE = "shopt -s expand_aliases; [ ! -f ~/.bashrc ] || . ~/.bashrc\nset -eo pipefail\n"


def parked(repo, name, files):
    [workspace] = world.records("pcc-session", "create", name, cwd=repo)
    world.commit(workspace["path"], files)
    return Path(workspace["path"])


def commands(page):
    found = []
    for kind, block in re.findall(r"(?ms)^```(sh|console)\n(.*?)^```", page.read_text()):
        lines = block.replace("\\\n", "").splitlines()
        if kind == "console":
            lines = [line[2:] for line in lines if line.startswith("$ ")]
        found += [line for line in lines if line and not line.startswith("#")]
    return found


class Examples:
    """What is left of a page's commands. `swap` holds what stands for a reader's own values."""

    def __init__(self, page):
        self.left = commands(page)
        self.swap = {}

    def take(self, through=""):
        """Return the next commands, up to the first that has the text THROUGH, or else all."""
        ends = (n for n, line in enumerate(self.left, 1) if through in line)
        count = next(ends) if through else len(self.left)
        script, self.left = "\n".join(self.left[:count]), self.left[count:]
        for theirs, ours in self.swap.items():
            script = script.replace(theirs, str(ours))
        return script

    def run(self, through="", **options):
        return world.run("bash", "-c", PROFILE + self.take(through), **options).stdout

    def records(self, through="", **options):
        return world.checked_records(self.run(through, **options))

    def leave(self, text):
        """Pass over the next command, which has TEXT."""
        assert text in self.left.pop(0)

    @contextmanager
    def running(self, through):
        """Run commands that wait for something, until the block ends."""
        argv = ["bash", "-c", PROFILE + self.take(through)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(argv, start_new_session=True, **pipes) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGTERM)
