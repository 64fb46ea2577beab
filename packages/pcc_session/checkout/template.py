"""The worktree template: what makes a bare checkout ready to work in."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator

from pcc_common import agents
from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.settings.shared import COPY_FILES, POST_CREATE
from pcc_common.state import sessions, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import files, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots, template_files
from pcc_session import settings
from pcc_session.checkout import ties, worktrees
from pcc_session.registry import ports

_INCLUDE_FILE = ".worktreeinclude"
_LOCK_FILE = re.compile(
    r"(^|/)([^/]*[.-]lock(b|file|\.json|\.yaml|\.toml)?|go\.(sum|mod)|npm-shrinkwrap\.json"
    r"|(requirements|constraints)[^/]*\.txt|Package\.resolved|pylock[^/]*\.toml|pom\.xml)$"
)


def apply(caller: Caller, workspace: Workspace, *, if_changed: bool) -> PccError | None:
    """Set WORKSPACE up, and return what failed. IF_CHANGED skips a command that has been run."""
    checkout = worktrees.require(workspace)
    try:
        files.replace(os.path.join(checkout.git_dir, template_files.WAS_SET_UP), b"")
        if os.path.exists(os.path.join(checkout.path, ".gitmodules")):
            git.run(checkout.path, "submodule", "update", "--quiet", "--init", "--recursive")
        copied = _copy_files(caller, workspace, checkout)
        command = caller.config.get(POST_CREATE)
        if command and not (if_changed and _is_current(checkout, command)):
            _run(caller, workspace, checkout, command)
        if (copied or command) and not workspaces.is_scratch(workspace.name):
            ties.warn(checkout)
    except (PccError, OSError) as error:
        return PccError(
            f"setting up {workspace.name} failed: {explain(error)} The workspace stays at "
            f"{workspace.path}; `pcc session setup {workspace.name}` tries again.",
            code="setup_failed",
        )
    return None


def port(caller: Caller, workspace: Workspace) -> int:
    """Return the first of the workspace's ports, leasing them if it has none."""
    return ports.lease(caller.db, workspace.path, caller.config.get(settings.FIRST_PORT))


def environment(
    caller: Caller, workspace: Workspace, checkout: Checkout, command: str
) -> dict[str, str]:
    """Return the variables for a command that sets the workspace up, or undoes that."""
    from pcc_common.environment import compose, isolation

    return isolation.redirected(checkout, git.neutral_environment(), command) | {
        "PCC_MAIN_CHECKOUT": caller.repo.root,
        "PCC_WORKSPACE": workspace.name,
        ports.VARIABLE: str(port(caller, workspace)),
        **compose.variables(workspace.repo, workspace.path),
    }


def _copy_files(caller: Caller, workspace: Workspace, checkout: Checkout) -> list[str]:
    main, wanted = caller.repo.root, list(_wanted(caller))
    if not workspaces.is_scratch(workspace.name):
        wanted += _ignored_instructions(caller, checkout)
    paths = sorted({file for path in wanted for file in _files_under(main, path)})
    if not paths:
        return []
    from pcc_session.checkout import copying

    ours = template_files.unchanged(checkout, paths)
    copied = []
    for path in paths:
        source, destination = os.path.join(main, path), os.path.join(checkout.path, path)
        if not _stays_in(source, main) or not _stays_in(destination, checkout.path):
            log.say(f"not copying {path}: a link leads it out of the repository.")
        elif path in ours or not os.path.lexists(destination):
            copying.delete(destination)
            copying.copy(source, destination)
            copied.append(path)
    ties.adopt(checkout, copied)
    template_files.record_copies(checkout, copied)
    return copied


def _wanted(caller: Caller) -> Iterator[str]:
    main = caller.repo.root
    for pattern in caller.config.get(COPY_FILES):
        if os.path.lexists(os.path.join(main, pattern)):
            yield pattern
        else:
            yield from _matches(main, pattern)
    if content := files.read(os.path.join(main, _INCLUDE_FILE)):
        patterns = filter(str.strip, files.lines(files.decode(content, _INCLUDE_FILE)))
        options = [f"--exclude={line.rstrip()}" for line in patterns if not line.startswith("#")]
        if options:
            yield from git.fields(main, "ls-files", "-z", "--others", "--ignored", *options)


def _ignored_instructions(caller: Caller, checkout: Checkout) -> list[str]:
    """Return the agents' ignored instructions and skills, from the top to the caller's folder."""
    main = caller.repo.root
    inner = os.path.relpath(caller.directory, caller.checkout.path).split("/")
    folders = ["/".join(inner[:depth]) for depth in range(len(inner) + 1)]
    names = [name for agent in agents.NAMES for name in agents.in_terminal(agent).INSTRUCTIONS]
    paths = {os.path.normpath(os.path.join(f, name)) for f in folders for name in names}
    there = [p for p in paths if not p.startswith("../") and os.path.lexists(f"{main}/{p}")]
    if not there or main == caller.repo.key:
        return []
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard")
    found = git.fields(main, *listing, "--", *(f":(literal){path}" for path in there))
    if not found:
        return []
    # The workspace's commit may not ignore them, and then `git add -A` would commit them.
    asked = os.fsencode("\0".join(found))
    done = git.run(checkout.path, "check-ignore", "-z", "--stdin", stdin=asked, check=False)
    return os.fsdecode(done.stdout).split("\0")[:-1]


def _matches(top: str, pattern: str) -> Iterator[str]:
    """Yield the paths that PATTERN matches. `glob` would follow pnpm's links in circles."""
    from pathlib import Path

    names = [name if name == "**" else re.sub(r"\*+", "*", name) for name in pattern.split("/")]
    return (str(path.relative_to(top)) for path in Path(top).glob("/".join(names)))


def _files_under(top: str, path: str) -> Iterator[str]:
    path = os.path.normpath(path)
    full = os.path.join(top, path)
    if ".git" in path.split("/"):
        return
    if os.path.islink(full) or not os.path.isdir(full):
        yield path
    elif not os.path.isfile(os.path.join(full, ".git")):  # Never another worktree, or a submodule.
        for name in os.listdir(full):
            yield from _files_under(top, os.path.join(path, name))


def _stays_in(path: str, top: str) -> bool:
    return files.is_within(os.path.realpath(os.path.dirname(path)), top)


def _run(caller: Caller, workspace: Workspace, checkout: Checkout, command: str) -> None:
    from pcc_common.system import user_commands

    env = environment(caller, workspace, checkout, command)
    stamp = os.path.join(checkout.git_dir, template_files.LAST_SET_UP)
    files.replace(stamp, b"{}")
    began = time.time()
    work = _not_in_head(checkout) - template_files.unchanged(checkout)
    log.say(f"setting up {workspace.name}: {command}")
    # stdin and stdout are the agent's.
    status = user_commands.run(command, cwd=checkout.path, env=env, output=sys.stderr)
    made = _not_in_head(checkout) - work
    ties.release(checkout, after_set_up=True)
    ties.adopt(checkout, made)
    # What an agent wrote meanwhile cannot be told from it, and in doubt all of it is work.
    if not sessions.select(caller.db, "path = ? AND started_at >= ?", checkout.path, began):
        template_files.record(checkout, made)
    if status:
        raise PccError(f"worktree.postCreate ended with status {status}.")
    ran = {"command": command, "commit": git.commit(checkout.path, "HEAD")}
    files.replace(stamp, json.dumps(ran).encode())


def _not_in_head(checkout: Checkout) -> set[str]:
    from pcc_session.checkout import hidden_changes

    paths = {change.path for change in snapshots.changes(checkout)}
    paths.update(hidden_changes.loose(checkout.path, hidden_changes.index(checkout)))
    # A folder here is a repository, and no mark could tell when something in it changes.
    full = {path: os.path.join(checkout.path, path) for path in paths}
    return {path for path in paths if os.path.islink(full[path]) or not os.path.isdir(full[path])}


def _is_current(checkout: Checkout, command: str) -> bool:
    """Whether COMMAND has run here, and no lock file has changed since."""
    ran = json.loads(files.read(os.path.join(checkout.git_dir, template_files.LAST_SET_UP)) or "{}")
    if ran.get("command") != command:
        return False
    changed = git.ask(checkout.path, "diff-tree", "-r", "-z", "--name-only", ran["commit"], "HEAD")
    return changed is not None and not any(map(_LOCK_FILE.search, changed.split("\0")))
