"""A workspace's commits combined with its target, conflicts and all. No ref or file changes."""

from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.work import branches
from pcc_merge import history, targets, trial_merge, workspace_lookup
from pcc_merge.memory_repo import workbench
from pcc_merge.replay import Replay, Stuck


def combination(caller: Caller, workspace: Workspace, *, on_remote: bool) -> Record:
    """Combine it with the newest target, or ON_REMOTE with the remote-tracking branch."""
    checkout = workspace_lookup.checkout_of(workspace)
    tip = git.text(checkout.path, "rev-parse", "HEAD")
    target = targets.of(caller, workspace)
    onto = targets.newest(caller.repo, target)
    if on_remote:
        onto = next(reversed(branches.tips(caller.repo, target).values()), onto)
    landed = history.past(caller, workspace, tip, onto).landed
    left: list[str] = []
    with workbench(caller.repo, keep_objects=True) as bench:
        replay = Replay(bench, resolve=True, directory=checkout.path)
        try:
            commit, resolved = replay.branch(tip, onto, landed), replay.settled_paths
        except Stuck:
            trial = trial_merge.merge(bench, history.grafted(bench, onto, landed), tip)
            commit = bench.commit(trial_merge.marked(bench, trial, target, workspace.name), onto)
            left = [conflict.path for conflict in trial.conflicts if not conflict.resolvable]
            resolved = [conflict.path for conflict in trial.conflicts if conflict.resolvable]
            is_replayed = False
        else:
            is_replayed = True
    return {
        "type": "combination",
        "repo": caller.repo.root,
        "name": workspace.name,
        "workspace_id": workspace.id,
        "target": target,
        "tip": tip,
        "onto": onto,
        "fork": git.text(caller.repo.key, "merge-base", tip, onto, *landed),
        "commit": commit,
        "replayed": is_replayed,
        "conflicts": left,
        "resolved": resolved,
    }
