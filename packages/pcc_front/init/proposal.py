"""The settings that a project should have, worked out from its files and its forge."""

import os
import re
import shutil
from typing import NamedTuple
from urllib.parse import quote

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.settings.shared import TARGET
from pcc_common.system import log
from pcc_common.vcs import forge, git
from pcc_common.work import branches
from pcc_front.init import ecosystems, task_runners
from pcc_front.init.project import Folder, Part, in_folder

PURPOSES = {
    "worktree.postCreate": "Sets each workspace up.",
    "worktree.copyFiles": "Ignored local files that each workspace gets a copy of.",
    "task.setup": "Sets each box up.",
    "land.test": "Must pass before work lands.",
    "land.regenerate": "Lock files that are made again, never merged.",
    "land.batch": "Tests all that waits together, in fewer runs.",
    "land.retries": "Runs failed tests again, in case they are flaky.",
    "land.via": "The branch is protected, so work lands by pull request.",
}
_MOST_PARTS = 12
_LOCAL_FILE = re.compile(
    r"(^|/)(\.env(\.(?!prod|.*(bak|old|orig|swp|~)$)[^/]+)?|\.envrc|\.dev\.vars|\.npmrc"
    r"|local_settings\.py|config/(master\.key|database\.yml)"
    r"|(docker-)?compose\.override\.ya?ml)$"
)


class Proposal(NamedTuple):
    values: dict[str, object]
    found: list[str]
    """The tools that the project uses, and where."""
    notes: list[str]


def of(caller: Caller, *, has_test: bool) -> Proposal:
    """Read the main checkout. HAS_TEST says that the user has set a test command already."""
    top, notes = Folder.top(caller.repo.root), []
    parts = ecosystems.parts(top)
    if len(parts) > _MOST_PARTS:
        nested = log.listed(path for path, _ in parts if path)
        notes.append(f"there are over {_MOST_PARTS} projects here. Left out: {nested}.")
        parts = [(path, part) for path, part in parts if not path]
    values = commands(top, parts)
    test = values["land.test"]
    found = [f"{part.tool} in {path}" if path else part.tool for path, part in parts]
    runners = re.findall(r"\b(make|just) \w+$", f"{values['worktree.postCreate']}\n{test}", re.M)
    found += dict.fromkeys(runners)
    notes += _gaps(top, parts, found, has_test or bool(test))
    tools = {part.tool for _, part in parts}.union(runners)
    notes += [
        f"{tool} is not on PATH. Install it." for tool in sorted(tools) if not shutil.which(tool)
    ]
    values["worktree.copyFiles"] = _local_files(top)
    if test or has_test:
        values |= {"land.batch": True, "land.retries": 1}
    try:
        values["land.via"] = "pr" if _is_protected(caller) else None
    except PccError as error:
        notes.append(f"cannot tell whether the branch is protected: {error}")
    return Proposal({key: values[key] for key in PURPOSES if values.get(key)}, found, notes)


def commands(top: Folder, parts: list[tuple[str, Part]]) -> dict[str, object]:
    """Return the settings that hold commands. One that the files do not tell is empty."""
    setup = " && ".join(in_folder(path, part.setup) for path, part in parts)
    in_a_box = " && ".join(in_folder(path, part.box_setup or part.setup) for path, part in parts)
    # Never `install`, which by custom writes outside the project.
    setup = setup or task_runners.command(top, ("setup", "bootstrap", "deps")) or ""
    test = " && ".join(in_folder(path, part.test) for path, part in parts if part.test)
    # The project's own word for its tests comes first. `check` often only lints.
    if own := task_runners.command(top, ("test", "tests", *["check"] * (not test))):
        test = "".join(part.activate for path, part in parts if not path) + own
    regenerate = {
        _glob(top, path, part.lock_file): in_folder(path, part.regenerate)
        for path, part in parts
        if part.lock_file and part.regenerate
    }
    return {
        "worktree.postCreate": setup,
        "task.setup": in_a_box or setup,
        "land.test": test,
        "land.regenerate": regenerate,
    }


def _glob(top: Folder, path: str, name: str) -> str:
    """Return a pattern, as in .gitignore, for this one file."""
    if path:
        return re.sub(r"([*?\[\\!#])", r"\\\1", f"{path}/{name}")
    return f"/{name}" if any(other.endswith(f"/{name}") for other in top.files) else name


def _gaps(
    top: Folder, parts: list[tuple[str, Part]], found: list[str], has_test: bool
) -> list[str]:
    name_it = "Name them with `pcc config set land.test 'COMMAND'`."
    if has_test:
        return []
    if found:
        return [f"found no tests. {name_it}"]
    untracked = frozenset(git.fields(top.root, "ls-files", "-z", "--others", "--exclude-standard"))
    if not parts and (unseen := ecosystems.parts(Folder(top.root, untracked))):
        tools = log.listed(part.tool for _, part in unseen)
        return [f"the files for {tools} are not committed. Commit them, then run `pcc init` again."]
    return [
        f"found no project of {ecosystems.KNOWN}, so how to run its tests is not known. {name_it} "
        "`worktree.postCreate` sets a workspace up."
    ]


def _local_files(top: Folder) -> list[str]:
    """Return the ignored files that configure the project here, less those for production."""
    if top.is_present(".worktreeinclude"):
        return []
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [
        path
        for path in git.fields(top.root, *listing)
        if _LOCAL_FILE.search(path) and path.isprintable()
        if os.path.isfile(os.path.join(top.root, path))
    ]


def _is_protected(caller: Caller) -> bool:
    if not (remotes := branches.Remotes(caller.repo)).remotes:
        return False
    branch = caller.config.get(TARGET) or branches.default(caller.repo, caller.config)
    route = f"repos/{{owner}}/{{repo}}/branches/{quote(branch, safe='')}"
    asking, remote = ("api", route, "--jq=.protected"), remotes.remote_of(branch)
    try:
        return forge.gh(caller.repo, *asking, remote=remote, timeout=10).strip() == "true"
    except forge.NotSetUp:
        return False
