"""Killing a command from inside, at a chosen moment: a timer would mostly hit its start-up."""

import mmap
import os
import subprocess
import sys
import time

from soak import kills

REACHES = ("command", "innermost", "group", "everything")
"""Who dies: the command, and not its children; whichever pcc tool is at work, which may be one that
the command runs; its process group; that, and the gits that it has put in sessions of their own."""

_CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.symlink", "os.fork", "subprocess.Popen"}
_WRITES = ("INSERT", "UPDATE", "DELETE", "REPLACE", "COMMIT")


class Fuse:
    """Counts moments: before each change to a file or the store, before and during each child.

    It lies in shared memory, so it can be lit while the command runs, and burns on in its forks.
    """

    def __init__(self):
        self._cells = memoryview(mmap.mmap(-1, 16)).cast("i")

    def light(self, moments, reach, microseconds):
        self._cells[1], self._cells[2] = REACHES.index(reach), microseconds
        self._cells[0] = moments

    def put_out(self):
        self._cells[0] = 0

    @property
    def blown(self):
        return bool(self._cells[3])

    def attach(self):
        """To this process, which leads its group."""
        self._group = kills.OwnGroup()
        children, start, connect = [], subprocess.Popen.__init__, sys.modules["sqlite3"].connect

        def started(child, *args, **options):
            start(child, *args, **options)
            children.append(child)
            self._burn(children, delay=self._cells[2] / 1e6)

        def connected(*args, **options):
            db = connect(*args, **options)
            db.set_trace_callback(lambda sql: sql.startswith(_WRITES) and self._burn(children))
            return db

        subprocess.Popen.__init__, sys.modules["sqlite3"].connect = started, connected
        sys.addaudithook(lambda event, _: event in _CHANGES and self._burn(children))

    def _burn(self, children, delay=0):
        self._cells[0] -= 1
        if self._cells[0]:
            return
        time.sleep(delay)
        self._cells[3], reach = 1, REACHES[self._cells[1]]
        if reach == "everything":
            for child in children:
                if child.returncode is None:
                    kills.kill(child.pid, group=True)
        if reach == "innermost":
            kills.kill(os.getpid())
        self._group.kill(only_leader=reach == "command")
