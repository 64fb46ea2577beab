"""A live session. Its process only waits; the model writes in its name, and only while it lives."""

import re
from contextlib import contextmanager, suppress
from fcntl import LOCK_EX, LOCK_NB, LOCK_SH, flock
from pathlib import Path

import psutil

from soak import invariants, kills
from soak.invariants import Broken
from soak.stage import BUILT, HALVES, POISON, git

SCRIPT = 'echo "$$ $PARALLEL_CC_SESSION_ID $PWD"; exec cat'


@contextmanager
def quiet_target(stage, *, landing):
    """Yields whether it is. git's fast-forward can drop what is edited or staged in mid-stride."""
    with open(stage.top / "landing", "w") as file:
        try:
            flock(file, LOCK_SH if landing else LOCK_EX | LOCK_NB)
        except BlockingIOError:
            yield False
        else:
            yield True


class Agent:
    def __init__(self, stage, pid, session, path, *, launcher=None, process=None):
        self.stage, self.pid, self.id, self.path = stage, int(pid), session, Path(path)
        self.launcher, self.process = launcher, process
        self._handle = kills.descendant(self.pid)
        self.env = {"PARALLEL_CC_SESSION_ID": session}
        self.is_main = self.path == stage.repo
        self.claimed = set()
        self._ignored = []
        invariants.hold(stage, f"the checkout {path}", session)

    def check(self):
        if gone := [path for path in [self.path / ".git", *self._ignored] if not path.exists()]:
            raise Broken(f"{gone[0]} was taken from under the live session {self.id}")

    def edit(self, token, path, section):
        """Another's work in the same section conflicts."""
        heading, file = f"# {section}\n", self.path / path
        # A killed git may have left it missing or empty.
        text = file.read_text() if file.exists() else ""
        file.parent.mkdir(exist_ok=True)
        before, _, after = text.partition(heading)
        file.write_text(f"{before}{heading}{token}\n{after}")
        self.stage.note("written", token)

    def create(self, token, suffix):
        file = self.path / "new" / f"{token.strip('<>')}{suffix}"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"{token}\n")
        self.stage.note("written", token)
        return file

    def create_ignored(self, token):
        self._ignored.append(self.create(token, ".env"))

    def build(self, token):
        (self.path / BUILT).parent.mkdir(exist_ok=True)
        (self.path / BUILT).touch()
        (file := self.path / "build" / token.strip("<>")).write_text(token)
        self.stage.note("written", token)
        self._ignored.append(file)

    def remove_line(self, path):
        """Remove a line on purpose. It may be another's, that has landed."""
        file = self.path / path
        if file.exists() and (found := re.search(r"(<tracked .*>)\n", text := file.read_text())):
            self.stage.note("dropped", found[1])
            file.write_text(text.replace(found[0], ""))

    def stage_only(self, token, replacement):
        """Leave TOKEN nowhere but in the index."""
        file = self.create(token, ".txt")
        if git(self.path, "add", file).returncode:
            return
        file.unlink()
        if replacement:
            file.write_text(f"{replacement}\n")
            self.stage.note("written", replacement)

    def commit(self, fault=None):
        """FAULT is a file that fails the tests. Those of earlier commits are mended."""
        # What was only staged is now dropped by the agent itself.
        for token in re.findall(r"^-(<staged .*>)$", git(self.path, "diff").stdout.decode(), re.M):
            self.stage.note("dropped", token)
        if not self.is_main:
            for name in (POISON, *HALVES):
                (self.path / name).unlink(missing_ok=True)
            if fault:
                (self.path / fault).touch()
        git(self.path, "add", "-A")
        git(self.path, "commit", "-qm", "Work")

    def gain(self, files):
        for file in files:
            invariants.hold(self.stage, f"an exclusive claim on {file}", self.id)
            self.claimed.add(file)

    def give_up(self, files):
        for file in self.claimed & set(files):
            invariants.let_go(self.stage, f"an exclusive claim on {file}")
            self.claimed.remove(file)

    def retire(self):
        """From now on its session may end."""
        self.check()
        self.give_up(self.claimed)
        invariants.let_go(self.stage, f"the checkout {self.path}")

    def kill(self):
        """One whose launcher died before it was known is left to `wait`, which ends it too."""
        if self._handle:
            with suppress(psutil.NoSuchProcess):
                self._handle.kill()

    def wait(self):
        """It exits, if it has not. Returns what came of its launcher."""
        if self.launcher:
            return self.launcher.finish()
        self.process.communicate()
        return None
