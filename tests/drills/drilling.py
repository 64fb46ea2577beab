"""What the drills share: quick commands, a disk of one's own, and a repository with work in it."""

import ctypes
import importlib
import json
import os
import subprocess
import sys
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import pytest

from pcc_common import places
from pcc_common.state import store
from pcc_task.state import tasks
from support import warm, world

EVERY_TOOL = (
    ("pcc-session", "send", "--to", "auth", "hello"),
    ("pcc-claim", "add", "--session", "auth", "README.md"),
    ("pcc-merge", "rebase", "auth"),
    ("pcc-merge-watch", "subscribe", "auth"),
    ("pcc-review", "request", "--what", "Look"),
    ("pcc-sandbox", "list"),
    ("pcc-task", "list"),
    ("pcc-mcp", "keys", "add", "laptop"),
    ("pcc-board", "--port", "0"),
    ("parallel-cc", "status", "-C", "/"),
)
_NEW_USERS_AND_MOUNTS = 0x10000000 | 0x00020000


def pcc(*argv, status=0, stdin="", stdout=None):
    """Like `world.run`, but forked from this process, so that it has this one's mounts."""
    package = {"parallel-cc": "pcc_front"}.get(argv[0], argv[0].replace("-", "_"))
    main = importlib.import_module(f"{package}.__main__").main
    if not argv[1].startswith("-") and argv[1] != "hook":
        importlib.import_module(f"{package}.verbs.{argv[1].replace('-', '_')}")
    with tempfile.TemporaryDirectory(dir=Path.home().parent) as folder:
        paths = [Path(folder, "in"), Path(stdout or f"{folder}/out"), Path(folder, "err")]
        paths[0].write_text(stdin)
        if not (pid := os.fork()):
            _be(main, argv, paths)
        code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        out, err = ("" if stdout else paths[1].read_text()), paths[2].read_text()
    assert status is None or code == status, f"{argv}: {out}{err}"
    assert "Traceback" not in err, err
    assert "unexpected" not in err, err
    return subprocess.CompletedProcess(argv, code, out, err)


def _be(main, argv, paths):
    try:
        for number, path in enumerate(paths):
            os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
        sys.stdin, sys.stdout, sys.stderr = map(open, range(3), "rww")
        sys.argv[:] = map(str, argv)
        main()
    except SystemExit as done:
        sys.stdout.flush()
        os._exit(done.code)
    except BaseException:
        traceback.print_exc()
        sys.stderr.flush()
    finally:
        os._exit(120)


def records(*argv, **options):
    return world.checked_records(pcc(*argv, **options).stdout)


def field(name, *argv):
    return pcc(*argv, "--field", name).stdout.split("\n")[:-1]


def fails_in_one_line(argv, *phrases, status=3):
    done = pcc(*argv, status=status)
    said = done.stderr
    assert done.stdout == "", argv
    assert said.count("\n") == 1, said
    assert all(phrase in said for phrase in phrases), f"{argv}: {said}"


def hooks_let_the_agent_pass():
    """Python's part of each. Whatever it does, the sh in front exits 0."""
    edit = {"tool_name": "Edit", "tool_input": {"file_path": os.path.abspath("README.md")}}
    for tool, event in (
        ("pcc-session", "UserPromptSubmit"),
        ("pcc-claim", "PreToolUse"),
        ("pcc-merge", "Stop"),
    ):
        payload = json.dumps({"hook_event_name": event, "cwd": os.getcwd(), **edit})
        done = pcc(tool, "hook", stdin=payload)
        assert (done.stderr, "deny" in done.stdout) == ("", False)
    assert "claims were not checked" in pcc("pcc-claim", "pre-commit").stderr


def workspace_with_work(name="auth"):
    """A commit, a staged file, an untracked one and an ignored one. Returns its folder."""
    [path] = map(Path, field("path", "pcc-session", "create", name))
    world.commit(path, {f"{name}.py": "committed", ".gitignore": "*.db\n"})
    world.write(path, {"staged": "staged", "loose": "loose", "local.db": "ignored"})
    world.git(path, "add", "staged")
    return path


def has_its_work(path, name="auth"):
    assert world.git(path, "show", f"HEAD:{name}.py", ":staged") == "committedstaged"
    assert [(path / file).read_text() for file in ("loose", "local.db")] == ["loose", "ignored"]


def a_task(repo):
    """The record of one that has ended, named `job`."""
    row = dict.fromkeys(("rate", "reserved", "agent_cost", "reported", "expired"), 0)
    row |= {"id": "t-1", "repo": f"{repo}/.git", "name": "job", "batch": "b", "title": "Job"}
    row |= {"agent": "none", "status": "succeeded", "created_at": 1, "ended_at": 2, "flagged": "[]"}
    with closing(store.connect()) as db:
        db.require(tasks.SCHEMA).insert("tasks", row)


def store_file(suffix=""):
    return Path(places.home(f"state.db{suffix}"))


def with_own_mounts(body):
    """Call BODY in a child that may mount, and whose mounts nobody else sees."""
    if sys.platform != "linux":
        pytest.skip("needs Linux's namespaces")
    (reader, writer), user, group = os.pipe(), os.getuid(), os.getgid()
    if not (pid := os.fork()):
        try:
            if ctypes.CDLL(None).unshare(_NEW_USERS_AND_MOUNTS):
                os._exit(2)
            maps = {"setgroups": "deny", "uid_map": f"0 {user} 1", "gid_map": f"0 {group} 1"}
            world.write("/proc/self", maps)
            os.environ.update(warm.COLD)
            body()
            os._exit(0)
        except BaseException:
            os.write(writer, traceback.format_exc().encode())
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader) as pipe:
        failure = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if status == 2:
        world.missing("user namespaces")
    assert status == 0, failure


class Disk:
    """A real file system of 4 MiB. Only for a body of `with_own_mounts`."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(exist_ok=True)
        world.run("mount", "-t", "tmpfs", "-o", "size=4m,mode=700", "drill", self.path)

    def fill(self, but_pages=0):
        self.free()
        disk = os.statvfs(self.path)
        with open(self.path / "ballast", "wb") as file:
            os.posix_fallocate(file.fileno(), 0, (disk.f_bavail - but_pages) * disk.f_frsize)

    def free(self):
        (self.path / "ballast").unlink(missing_ok=True)

    def remount(self, how):
        world.run("mount", "-o", f"remount,bind,{how}", self.path)
