"""Workspaces with work in them, for the tests of pcc-merge."""

import subprocess
from pathlib import Path

from support import world
from support.world import git

APP = """\
import os


def greet():
    return "hello"


def middle():
    return os.sep


def part():
    return "bye"
"""


def greeting(word, text=APP):
    return text.replace('"hello"', f'"{word}"')


def parting(word, text=APP):
    return text.replace('"bye"', f'"{word}"')


def with_function(name, module, text=APP):
    text = text.replace("import os\n", f"import os\nimport {module}\n")
    return f"{text}\n\ndef {name}():\n    return {module}.__name__\n"


def workspace(repo, name, *commits, flags=()):
    """Makes it, with a commit for each {path: text}, and returns its path."""
    made = world.records("pcc-session", "create", "--name", name, *flags, cwd=repo)
    path = Path(made[0]["path"])
    for number, files in enumerate(commits, 1):
        world.commit(path, files, f"{name} {number}")
    return path


def pcc_merge(directory, *args, **options):
    return world.records("pcc-merge", *args, cwd=directory, **options)


def land(directory, *args, **options):
    flags = () if "--test" in args or "--undo" in args else ("--no-test",)
    return pcc_merge(directory, "land", *flags, *args, **options)


def statuses(records):
    return [(record["name"], record["status"]) for record in records]


def start_landing(repo, *args, **options):
    command = ["pcc-merge", "land", *args]
    return subprocess.Popen(command, cwd=repo, stdout=subprocess.PIPE, text=True, **options)


def state(checkout):
    """All that git and the disk hold of a checkout."""
    files = {
        str(path.relative_to(checkout)): path.read_bytes()
        for path in Path(checkout).rglob("*")
        if path.is_file() and ".git" not in path.parts
    }
    listings = (("rev-parse", "HEAD"), ("ls-files", "-s"), ("status", "--porcelain", "-uall"))
    return files, *(git(checkout, *listing) for listing in listings)


def subjects(checkout):
    return git(checkout, "log", "--reverse", "--format=%s").splitlines()[2:]


def notices(repo, kind):
    return world.records("pcc-session", "events", "--kind", kind, cwd=repo)


def set_fields(repo, name, **fields):
    """Write to a workspace's row, as another tool would."""
    from pcc_common.caller import Caller
    from pcc_common.state import workspaces

    caller = Caller(str(repo))
    workspaces.update(caller.db, workspaces.require(caller.db, caller.repo.key, name), **fields)
    caller.db.close()
