"""A scratch world for a test: its own HOME, store and repositories, and the real commands."""

import json
import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pytest

from support import warm

ROOT = Path(__file__).resolve().parents[2]
COMMANDS = Path(sys.executable).parent
NODE_COMMANDS = ROOT / ".venv/node/node_modules/.bin"
GITCONFIG = """\
[user]
name = Test Person
email = test@example.com
[init]
defaultBranch = main
[protocol "file"]
allow = always
[maintenance]
auto = false
"""


def environment(scratch):
    """Nothing of the machine's environment but its PATH, behind our commands and the guards."""
    home = scratch / "home"
    home.mkdir(exist_ok=True)
    (home / ".gitconfig").write_text(GITCONFIG)
    path = [scratch / "bin", ROOT / "tests/support/guards", COMMANDS, os.environ["PATH"]]
    return {
        "HOME": str(home),
        "PCC_HOME": str(scratch / "pcc"),
        "PATH": ":".join(map(str, path)),
        "LANG": "C.UTF-8",
        "SHELL": "/bin/bash",
        "GIT_CONFIG_NOSYSTEM": "1",
        "DOCKER_HOST": f"unix://{scratch}/no-engine",
        "CI": os.environ.get("CI", ""),
        **warm.running,
    }


def missing(what):
    """Skip on a user's machine, and fail in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def needs(program):
    """The path of an optional program of the system."""
    return shutil.which(program) or missing(program)


def needs_npm(program):
    """The path of a program from tests/support/package.json: never the machine's own."""
    path = NODE_COMMANDS / program
    return str(path) if path.exists() else missing(f"{program} from npm (run bin/test)")


def eventually(condition, seconds=60):
    deadline, pause = time.monotonic() + seconds, 0.01
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(pause := min(pause * 1.2, 0.1))
    return result


@cache
def _validator(kind):
    import jsonschema

    return jsonschema.Draft202012Validator(json.loads((ROOT / f"schemas/{kind}.json").read_text()))


def checked_records(text):
    """Parse JSON lines, and hold each to its schema: no field may be missing from that."""
    records = [json.loads(line) for line in text.split("\n") if line]
    for record in records:
        validator = _validator(record["type"])
        validator.validate(record)
        assert record.keys() <= validator.schema["properties"].keys(), "a field has no schema"
    return records


def run(*argv, cwd=None, status=0, stdin="", env=None):
    """Run a command, and assert its status unless that is None."""
    done = subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        input=stdin,
        env={**os.environ, **(env or {})},
        capture_output=True,
        text=True,
    )
    assert status is None or done.returncode == status, f"{argv}: {done.stdout}{done.stderr}"
    return done


def records(*argv, **options):
    return checked_records(run(*argv, **options).stdout)


def git(directory, *args):
    return run("git", "-C", directory, *args).stdout.removesuffix("\n")


def write(directory, files):
    """Write {path: text or bytes}."""
    for name, content in files.items():
        path = Path(directory, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(directory, files, message="Change"):
    write(directory, files)
    git(directory, "add", "-A")
    git(directory, "commit", "-q", "--allow-empty", "-m", message)
    return git(directory, "rev-parse", "HEAD")


def make_repo(path, files=None):
    path.mkdir(parents=True)
    git(path, "init", "-q")
    commit(path, files or {"README.md": "hello\n"}, "First")
    return path


class Agents:
    """Sessions whose agent is a process that only waits."""

    def __init__(self):
        self.processes = {}

    def start(self, repo, name, *flags):
        """Returns the session's record. The first gets the main checkout."""
        process = self.processes[name] = subprocess.Popen(["sleep", "3600"])
        start = ("pcc-session", "start", "--pid", process.pid, "--name", name, *flags)
        return records(*start, cwd=repo)[0]

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def kill_all(self):
        for name in list(self.processes):
            self.kill(name)
