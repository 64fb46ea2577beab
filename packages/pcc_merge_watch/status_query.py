"""From a name that somebody gave to the branch and target that it means, and its status now."""

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import branches
from pcc_common.work.branches import Refs
from pcc_merge_watch import merges, polling, tables, watches
from pcc_merge_watch.detection import Finding
from pcc_merge_watch.watches import Watch


def plain(refs: Refs, name: str) -> str:
    """Reduce `origin/x` or `refs/heads/x` to the branch name x."""
    if f"refs/heads/{name}" not in refs.commits:
        remotes = [
            f"{start}{remote}/" for remote in refs.remotes for start in ("refs/remotes/", "")
        ]
        prefix = next((p for p in ("refs/heads/", *remotes) if name.startswith(p)), "")
        name = name.removeprefix(prefix)
        if name.startswith("-") or git.ask("/", "check-ref-format", f"refs/heads/{name}") is None:
            raise UsageError(f"{name!r} cannot be a branch's name. See `git branch --all`.")
    return name


def meant(caller: Caller, refs: Refs, name: str, target: str | None) -> Watch:
    """Make a watch that has seen nothing yet, for a branch or a workspace's name."""
    db, key = tables.store(caller), caller.repo.key
    branch = plain(refs, name)
    exists = bool(refs.tips(branch))
    fitting = [w for w in _on_branch(db, key, branch) if w.is_open or not exists]
    workspace = max(fitting, key=lambda w: (w.is_open, w.ended_at or 0), default=None)
    if not workspace and not exists and (workspace := workspaces.find(db, key, name)):
        branch = branches.of(workspace)
    if target:
        target = plain(refs, target)
    else:
        target = workspace.target if workspace else branches.default(caller.repo, caller.config)
    if branch == target:
        raise UsageError(f"{branch} is the target itself. Name another branch, or pass --target.")
    if workspace and workspace.target == target:
        return Watch(key, branch, target, workspace, workspace.created_at)
    return Watch(key, branch, target, None, 0)


def _on_branch(db: Store, repo_key: str, branch: str) -> list[Workspace]:
    def among(found: list[Workspace]) -> list[Workspace]:
        return [workspace for workspace in found if branches.of(workspace) == branch]

    # Asking every checkout which branch it is on is slow, and most are on their own.
    own = [w for w in workspaces.on_branch(db, repo_key, branch) if w.is_open]
    return among(own) or among(workspaces.all_in(db, repo_key))


def require_known(refs: Refs, watch: Watch, *, traced: bool) -> None:
    if not refs.tips(watch.target):
        problem = f"there is no branch named {watch.target!r} to merge into. Pass another --target."
        raise UsageError(problem, code="not_found")
    if not (traced or watch.workspace or refs.tips(watch.branch)):
        problem = f"there is no branch or workspace named {watch.branch!r}. See `git branch --all`."
        raise UsageError(problem, code="not_found")


def status(caller: Caller, name: str, target: str | None, offline: bool) -> Record:
    """Say whether a branch is merged.

    It records nothing, so that the next poll still has the merge to print.
    """
    watch = meant(caller, Refs(caller.repo), name, target)
    if known := watches.earlier(caller.db, watch):
        watch.tip, watch.own, watch.pull = known.tip, known.own, known.pull
    refs, online = polling.current_refs(caller, [watch], offline, [])
    found = polling.examine(caller, refs, [watch], online)
    facts = found[-1].finding._asdict() if found and watch.merged else None
    if not facts and (past := merges.latest(caller.db, watch)):
        same = past["source_commit"] == watch.tip or not (watch.own or refs.tips(watch.branch))
        targets = refs.tips(watch.target).values()
        if same and any(git.is_ancestor(watch.repo, past["target_commit"], t) for t in targets):
            facts = {field: past[field] for field in Finding._fields}
    require_known(refs, watch, traced=bool(watch.tip or facts))
    return {
        "type": "merge_status",
        "repo": caller.repo.root,
        "branch": watch.branch,
        "target": watch.target,
        "merged": facts is not None,
        "name": watch.name,
        **(facts or dict.fromkeys(Finding._fields) | {"source_commit": watch.tip}),
    }
