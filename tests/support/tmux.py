"""A tmux server on a socket in the test's scratch folder, with only the variables it is given."""

import os
import subprocess

from support import world


class Tmux:
    """Its socket is the default one under `env`, so that `pcc new` finds it from outside too."""

    def __init__(self, scratch, variables=None):
        world.needs("tmux")
        kept = {name: os.environ[name] for name in ("HOME", "PCC_HOME", "PATH", "LANG")}
        own = {"TMUX_TMPDIR": str(scratch), "TERM": "xterm-256color", "SHELL": "/bin/sh"}
        self.env = kept | (variables or {}) | own
        self.socket = scratch / f"tmux-{os.getuid()}" / "default"
        self.socket.parent.mkdir(mode=0o700, exist_ok=True)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        subprocess.run(["tmux", "-S", self.socket, "kill-server"], capture_output=True)

    def __call__(self, *words):
        argv = ["tmux", "-u", "-S", self.socket, *words]
        done = subprocess.run(argv, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.removesuffix("\n")

    def open(self, directory, *argv):
        """Run ARGV, or else a shell, in a tmux session of its own. Returns the pane's id."""
        return self("new", "-dP", "-F#{pane_id}", "-x120", "-y40", "-c", directory, *argv)

    def screen(self, pane):
        return self("capture-pane", "-p", "-J", "-t", pane)

    def wait_for(self, pane, text):
        try:
            world.eventually(lambda: text in self.screen(pane))
        except AssertionError:
            raise AssertionError(f"{text!r} never came:\n{self.screen(pane)}") from None

    def enter(self, pane, line):
        self("send-keys", "-t", pane, "-l", line, ";", "send-keys", "-t", pane, "Enter")
