"""The one way in which pcc runs git."""

import os
import re
from collections.abc import Mapping

from pcc_common import places
from pcc_common.errors import MAKE_ROOM, PccError, disk_trouble, is_full
from pcc_common.system import children, log

Env = Mapping[str, str]

# What `git rev-parse --local-env-vars` lists, less the variables that carry settings. Inside a
# git hook they would override the directory that we name.
_LOCAL_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)


class GitError(PccError):
    code = "git"
    disk_is_full = False


def neutral_environment() -> dict[str, str]:
    """This process's environment, without what ties git to one repository."""
    return {name: value for name, value in os.environ.items() if name not in _LOCAL_VARIABLES}


def start(
    directory: str, *args: str, env: Env | None = None, session: bool = False
) -> children.Child:
    """Start git with three pipes, so that several can run side by side. See `finish`."""
    argv = ["git", "-C", directory, *args]
    log.command(argv)
    # Without GIT_OPTIONAL_LOCKS=0 our `status` takes index.lock, and the agent's `git add` fails.
    ours = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}
    try:
        return children.start(
            argv,
            stdin=children.PIPE,
            env={**neutral_environment(), **ours, **(env or {})},
            place="session" if session else "our group",
        )
    except FileNotFoundError:
        raise GitError("git is not on PATH. Install git 2.38 or later.") from None


def finish(
    child: children.Child,
    *,
    stdin: bytes = b"",
    check: bool = True,
    timeout: float | None = None,
) -> children.Finished:
    assert isinstance(child.args, list)
    verb = next(arg for arg in child.args[3:] if arg[0] != "-" and "=" not in arg)
    try:
        done = children.finish(child, stdin, timeout=timeout)
    except children.TimedOut:
        raise GitError(f"git {verb} gave no answer in {timeout:g} s.", code="timeout") from None
    if check and child.returncode:
        said = f"git {verb} failed: {complaint(done.stderr or done.stdout) or child.returncode}"
        raise _failure(said, child.args[2])
    return done


def _failure(said: str, directory: str) -> GitError:
    """Make the error for what git SAID. git often says that it could not write, and not why."""
    error = GitError(said)
    if re.search(r"(?i)write|create|space|read-only|permission", said):
        key = ask(directory, "rev-parse", "--path-format=absolute", "--git-common-dir")
        folders = [directory, *filter(None, [key]), places.home()]
        if trouble := disk_trouble(*folders):
            error = GitError(f"{said.rstrip('.')}; {trouble}")
        elif "No space left" in said:
            error = GitError(f"{said.rstrip('.')}. {MAKE_ROOM}")
        error.disk_is_full = "No space left" in said or any(map(is_full, folders))
    return error


def run(
    directory: str,
    *args: str,
    stdin: bytes = b"",
    env: Env | None = None,
    check: bool = True,
    timeout: float | None = None,
) -> children.Finished:
    """Run git. With a timeout it has no terminal, so ssh cannot stop to ask for a password."""
    child = start(directory, *args, env=env, session=timeout is not None)
    return finish(child, stdin=stdin, check=check, timeout=timeout)


def text(directory: str, *args: str, stdin: bytes = b"", env: Env | None = None) -> str:
    return os.fsdecode(run(directory, *args, stdin=stdin, env=env).stdout).removesuffix("\n")


def ask(directory: str, *args: str, env: Env | None = None) -> str | None:
    """Run git, and return its output, or None if it fails."""
    done = run(directory, *args, env=env, check=False)
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def fields(directory: str, *args: str, stdin: bytes = b"", env: Env | None = None) -> list[str]:
    """Run a git command that was given -z, and split its output."""
    return os.fsdecode(run(directory, *args, stdin=stdin, env=env).stdout).split("\0")[:-1]


def commit(directory: str, revision: str) -> str | None:
    return ask(directory, "rev-parse", "-q", "--verify", "--end-of-options", revision + "^{commit}")


def is_ancestor(directory: str, older: str, newer: str) -> bool:
    return ask(directory, "merge-base", "--is-ancestor", older, newer) is not None


def changed(directory: str, old: str, new: str, *, env: Env | None = None) -> dict[str, str]:
    """The paths that differ between two commits or trees, each with git's letter for how."""
    found = fields(directory, "diff-tree", "-r", "-z", "--name-status", old, new, env=env)
    return dict(zip(found[1::2], found[::2], strict=True))


def complaint(stderr: bytes) -> str:
    """Return git's error message on one line, without its hints."""
    lines = [line.strip() for line in stderr.decode(errors="replace").splitlines()]
    said = [line for line in lines if line and not line.startswith("hint:")]
    return " ".join(line.removeprefix("fatal: ").removeprefix("error: ") for line in said[:6])
