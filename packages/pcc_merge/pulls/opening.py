"""Pushing a branch, and opening its pull request unless it has one."""

import re
import time
from contextlib import AbstractContextManager
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.output import Record
from pcc_common.state import holds, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.vcs import forge, git
from pcc_common.vcs.forge import Pull
from pcc_common.vcs.repos import Checkout, Repo
from pcc_common.work import branches, merged, snapshots
from pcc_common.work.branches import Refs, Remotes
from pcc_merge.pulls import pushes
from pcc_merge.pulls.remote_branch import RemoteBranch

GH_TIMEOUT = 120
_TITLE_LIMIT, _BODY_LIMIT = 256, 60_000


class Options(NamedTuple):
    target: str | None = None
    title: str | None = None
    body: str | None = None
    draft: bool = False
    accept: bool = False


class Work(NamedTuple):
    branch: str
    target: str
    workspace: Workspace | None
    checkout: Checkout | None

    @property
    def name(self) -> str:
        return self.workspace.name if self.workspace else self.branch


def work_named(caller: Caller, name: str | None, options: Options) -> Work:
    """Find the workspace, or else the branch, NAME. With none, it is what is checked out."""
    db, key = caller.db, caller.repo.key
    branch = name or caller.checkout.branch
    if not branch:
        raise UsageError("no branch is checked out here. Name a workspace or a branch.")
    workspace = workspaces.find(db, key, name) if name else None
    if not (workspace and workspace.is_open):
        on_it = (w for w in workspaces.open_in(db, key) if branches.of(w) == branch)
        ended, workspace = workspace, next(on_it, None)
        if ended and not workspace and not git.commit(key, f"refs/heads/{branch}"):
            raise Refused(f"{ended.name} is {ended.state}. See `pcc session restore --help`.")
    if workspace:
        target = options.target or workspace.target
        return Work(branches.of(workspace), target, workspace, workspace.checkout)
    target = options.target or branches.default(caller.repo, caller.config)
    return Work(branch, target, None, None if name else caller.checkout)


def lock(repo: Repo, branch: str) -> AbstractContextManager[None]:
    """Return the lock without which two runs would each see that there is no pull request yet."""
    return locks.hold("pr", f"{repo.key}\0{branch}")


def publish(caller: Caller, work: Work, options: Options) -> tuple[Pull, Record]:
    repo = caller.repo
    with lock(repo, work.branch):
        refs = Refs(repo)
        tip = _checked_tip(refs, work, options)
        pulls = listed(refs, work)
        pull = current(pulls, work, tip)
        created = pull is None
        if not pull:
            _require_news(refs, work, tip)
        if not pull or pull.is_open:
            directory = work.checkout.path if work.checkout else repo.root
            remote_branch(caller, refs, work, pulls).push(f"refs/heads/{work.branch}", directory)
            _warn_of_uncommitted_work(work)
        if not pull:
            create(refs, work, tip, options)
        if not pull or (pull.is_open and pull.head != tip):
            pull = current(listed(refs, work), work, tip)
    if not pull:
        raise PccError(f"gh does not list the pull request of {work.name} yet. Run this again.")
    name = work.workspace.name if work.workspace else None
    pull = forge.with_status(repo, pull, timeout=GH_TIMEOUT)
    return pull, pull.record(repo, name, time.time()) | {"created": created}


def _checked_tip(refs: Refs, work: Work, options: Options) -> str:
    """Return the branch's commit, or raise if it cannot have a pull request."""
    if not (tip := refs.commits.get(f"refs/heads/{work.branch}")):
        problem = f"there is no workspace or branch named {work.branch!r}."
        raise UsageError(f"{problem} See `pcc session workspaces`.", code="not_found")
    if work.branch == work.target:
        raise UsageError(f"{work.branch} is the target itself. Name a workspace, or pass --target.")
    if work.workspace and (hold := work.workspace.held) and hold.is_under_way:
        raise Refused(f"{work.name} is held back: {hold.text}. {holds.waiting_advice(work.name)}")
    if work.workspace and work.workspace.hold and not options.accept:
        why = work.workspace.hold.rstrip(".")
        raise Refused(f"{work.name} is held back: {why}. Look at it, then pass --accept.")
    target_remote(refs, work.target)
    if not refs.tips(work.target):
        raise UsageError(f"there is no branch named {work.target!r}. Pass another --target.")
    return tip


def target_remote(remotes: Remotes, target: str) -> str:
    if not (remote := remotes.remote_of(target)):
        raise PccError("there is no remote to push to. Add one with `git remote add origin URL`.")
    return remote


def push_remote(refs: Refs, work: Work) -> str:
    """Return the remote that the branch is pushed to, which may be a fork."""
    chosen = (f"branch.{work.branch}.pushremote", "remote.pushdefault")
    fork = next((r for key in chosen if (r := refs.settings.get(key)) in refs.remotes), None)
    return fork or target_remote(refs, work.target)


def listed(refs: Refs, work: Work) -> list[Pull]:
    """Return the branch's pull requests, newest first."""
    home = target_remote(refs, work.target)
    pulls = forge.pulls(refs.repo, work.branch, remote=home, timeout=GH_TIMEOUT)
    return [pull for pull in pulls if pull.from_fork == (push_remote(refs, work) != home)]


def current(pulls: list[Pull], work: Work, tip: str | None = None) -> Pull | None:
    """Return the open one of PULLS, or one that was merged or closed at TIP."""
    fitting = [pull for pull in pulls if pull.is_open or pull.head == tip]
    return max(fitting, key=lambda p: (p.is_open, p.target == work.target), default=None)


def _require_news(refs: Refs, work: Work, tip: str) -> None:
    targets = list(refs.tips(work.target).values())
    repo, theirs = refs.repo, targets[-1]
    if (work.workspace and tip == work.workspace.base) or merged.find(repo, tip, theirs):
        problem = f"{work.name} has no commit that {work.target} lacks. Commit its work first."
        raise Refused(problem, code="nothing_to_do")
    fork = git.ask(repo.key, "merge-base", tip, targets[0])
    if fork and not git.is_ancestor(repo.key, fork, theirs):
        log.say(f"{work.name} builds on commits of {work.target} that are not pushed: they go too.")


def remote_branch(caller: Caller, refs: Refs, work: Work, pulls: list[Pull]) -> RemoteBranch:
    """Return the branch that WORK is pushed to, which has had the pull requests PULLS."""
    spent = {pull.head for pull in pulls if pull.state == "merged"}
    spent.update(
        push.head for push in (pushes.of(caller, work.workspace) if work.workspace else ())
    )
    return RemoteBranch(caller.repo, push_remote(refs, work), work.branch, spent)


def _warn_of_uncommitted_work(work: Work) -> None:
    if work.checkout and snapshots.changes(work.checkout):
        log.say(f"{work.name} has uncommitted work, which is not in its pull request.")


def create(refs: Refs, work: Work, tip: str, options: Options) -> None:
    home, fork = target_remote(refs, work.target), push_remote(refs, work)
    owner = _owner(refs, fork) if fork != home else None
    others = [f"^{commit}" for commit in refs.tips(work.target).values()]
    listing = ("log", "--no-show-signature", "-z", "--reverse", "--no-merges", "--format=%s%x00%b")
    said = git.fields(refs.repo.key, *listing, tip, *others, "--") or [work.name, ""]
    subjects = said[::2]
    summary = said[1].strip() if len(subjects) == 1 else "\n".join(f"- {s}" for s in subjects)
    flags = [
        f"--head={owner}:{work.branch}" if owner else f"--head={work.branch}",
        f"--base={work.target}",
        f"--title={(options.title or subjects[0] or work.name)[:_TITLE_LIMIT]}",
        "--body-file=-",
        *(["--draft"] if options.draft else []),
    ]
    body = summary[:_BODY_LIMIT] if options.body is None else options.body
    forge.gh(refs.repo, "pr", "create", *flags, stdin=body, remote=home, timeout=GH_TIMEOUT)


def _owner(refs: Refs, remote: str) -> str | None:
    found = re.search(r"([^/:]+)/[^/]+/?$", refs.settings[f"remote.{remote}.url"])
    return found[1] if found else None
