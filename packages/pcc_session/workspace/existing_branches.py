"""Getting a branch or a pull request ready to be continued: a local branch, with its upstream."""

import json
import re
from typing import Any, NamedTuple

from pcc_common.errors import PccError, UsageError
from pcc_common.system import locks, log
from pcc_common.vcs import forge, git, repos
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches

_PATIENCE = 120
_PULL_FIELDS = (
    "url,state,headRefName,baseRefName,isCrossRepository,maintainerCanModify,"
    "headRepository,headRepositoryOwner"
)


class Upstream(NamedTuple):
    remote: str
    """A remote's name, or a URL."""
    ref: str


def of_name(repo: Repo, given: str) -> str:
    """Return the local branch for GIVEN, which may be only on a remote, or be `origin/NAME`."""
    if (
        given.startswith("-")
        or git.ask(repo.key, "check-ref-format", f"refs/heads/{given}") is None
    ):
        raise UsageError(f"{given!r} cannot be a branch. See `git branch --all`.", code="not_found")
    remotes, branch = branches.Remotes(repo), given
    first = remotes.remote_of(given)
    candidates = sorted(remotes.remotes, key=lambda remote: remote != first)
    named = [remote for remote in candidates if given.startswith(f"{remote}/")]
    if named and not _local(repo, given):
        candidates, branch = named[:1], given.removeprefix(f"{named[0]}/")
    known = [r for r in candidates if git.commit(repo.key, f"refs/remotes/{r}/{branch}")]
    if _local(repo, branch):
        if known:
            _track(repo, branch, None, Upstream(known[0], f"refs/heads/{branch}"))
        return branch
    trouble = ""
    for remote in known or candidates:
        try:
            _fetch(repo, remote, branch)
        except git.GitError as error:
            if not known:
                trouble = trouble if "find remote ref" in str(error) else f" ({error})"
                continue
            log.say(f"{branch} starts from what was last fetched: {error}")
        start = git.commit(repo.key, f"refs/remotes/{remote}/{branch}")
        _track(repo, branch, start, Upstream(remote, f"refs/heads/{branch}"))
        return branch
    raise UsageError(
        f"there is no branch named {given!r}, here or on a remote{trouble}. "
        "See `git branch --all`. For a new branch, give --name instead.",
        code="not_found",
    )


def of_pull(repo: Repo, number: int) -> tuple[str, str]:
    """Fetch a pull request, and return its local branch and the branch that it is for."""
    said = forge.gh(repo, "pr", "view", str(number), "--json", _PULL_FIELDS, timeout=_PATIENCE)
    pull: dict[str, Any] = json.loads(said)
    if pull["state"] != "OPEN":
        raise UsageError(
            f"pull request {number} is {pull['state'].lower()}. Name an open one, or start anew."
        )
    branch, target, remotes = pull["headRefName"], pull["baseRefName"], branches.Remotes(repo)
    remote = _remote_of(remotes, pull)
    if not branches.tips(repo, target):
        _fetch(repo, remote, target)
    if pull["isCrossRepository"]:
        source = f"refs/pull/{number}/head"
        start = _fetch_ref(repo, remote, source, f"refs/pcc/pulls/{number}")
        fork = _fork_url(remotes.settings[f"remote.{remote}.url"], pull)
        upstream = Upstream(fork, f"refs/heads/{branch}") if fork else Upstream(remote, source)
        branch = _name_for_fork(remotes, branch, number, upstream)
        if not pull["maintainerCanModify"]:
            log.say(f"only those who can push to its fork can change pull request {number}.")
        if fork and branch != pull["headRefName"]:
            log.say(f"push {branch} with `git -c push.default=upstream push`.")
    else:
        start, upstream = _fetch(repo, remote, branch), Upstream(remote, f"refs/heads/{branch}")
    _track(repo, branch, start, upstream)
    _catch_up(repo, branch, start, number)
    return branch, target


def _local(repo: Repo, branch: str) -> str | None:
    return git.commit(repo.key, f"refs/heads/{branch}")


def _fetch(repo: Repo, remote: str, branch: str) -> str:
    return _fetch_ref(repo, remote, f"refs/heads/{branch}", f"refs/remotes/{remote}/{branch}")


def _fetch_ref(repo: Repo, remote: str, theirs: str, ours: str) -> str:
    """Fetch one ref, and return its commit. A clone of a single branch would not by itself."""
    quietly = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    git.run(repo.root, "fetch", *quietly, "--", remote, f"+{theirs}:{ours}", timeout=_PATIENCE)
    return git.text(repo.key, "rev-parse", ours)


def _track(repo: Repo, branch: str, start: str | None, upstream: Upstream) -> None:
    """Make BRANCH at START unless it is there, and give it UPSTREAM unless it has one."""
    with locks.hold("repo", repo.key):  # git's own lock on its settings fails, and does not wait.
        if start and not _local(repo, branch):
            git.run(repo.key, "branch", "--no-track", "--", branch, start)
        if not git.ask(repo.key, "config", f"branch.{branch}.merge"):
            git.run(repo.key, "config", f"branch.{branch}.remote", upstream.remote)
            git.run(repo.key, "config", f"branch.{branch}.merge", upstream.ref)


def _catch_up(repo: Repo, branch: str, head: str, number: int) -> None:
    """Fast-forward BRANCH to the pull request's HEAD, or say why it is not there."""
    tip = _local(repo, branch) or head
    if git.is_ancestor(repo.key, head, tip):
        return
    is_free = all(checkout.branch != branch for checkout in repos.checkouts(repo))
    if is_free and git.is_ancestor(repo.key, tip, head):
        git.run(
            repo.key, "update-ref", "-m", "pcc: fast-forward", f"refs/heads/{branch}", head, tip
        )
    else:
        log.say(f"{branch} lacks commits of pull request {number}. `git pull` brings them.")


def _remote_of(remotes: branches.Remotes, pull: dict[str, Any]) -> str:
    """Return the remote that has the pull request: the one whose URL says so, else the target's."""
    project = "/".join(pull["url"].split("/")[-4:-2])
    for remote in remotes.remotes:
        url = remotes.settings[f"remote.{remote}.url"]
        if re.search(rf"(?i)[/:]{re.escape(project)}(\.git)?/?$", url):
            return remote
    if usual := remotes.remote_of(pull["baseRefName"]):
        return usual
    raise PccError(f"no remote leads to {project}. Add one with `git remote add`.")


def _fork_url(ours: str, pull: dict[str, Any]) -> str | None:
    """Return the fork's URL, in the protocol of OURS. None if the fork has been deleted."""
    owner = (pull["headRepositoryOwner"] or {}).get("login")
    name = (pull["headRepository"] or {}).get("name")
    if not owner or not name:
        return None
    return re.sub(r"[^/:]+/[^/]+/?$", "", ours) + f"{owner}/{name}.git"


def _name_for_fork(remotes: branches.Remotes, theirs: str, number: int, upstream: Upstream) -> str:
    """Return a local name for a fork's branch. Ours of the same name, such as main, is another."""
    for name in (theirs, f"pr-{number}/{theirs}"):
        follows = tuple(remotes.settings.get(f"branch.{name}.{key}") for key in ("remote", "merge"))
        if follows == upstream or not branches.tips(remotes.repo, name):
            return name
    raise UsageError(f"the branch {name} is not that of pull request {number}. Rename it.")
