"""Deciding which commits a rebase takes along, for a workspace that may be stacked on another."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches, merged
from pcc_merge import history, parents


class Plan(NamedTuple):
    left_out: list[str]
    """Commits that are not replayed, nor those before them."""
    carried: str | None = None
    """The last commit that is replayed but is not the workspace's own."""
    parent_tip: str | None = None
    """The parent's newest commit, to go between the target and the workspace's own."""
    of_parent: Sequence[str] = ()
    """What is left out of the parent's commits."""
    discarded: str | None = None
    """The name of the parent, if its commits are left out because it was discarded."""


def plan(
    caller: Caller,
    workspace: Workspace | None,
    head: str,
    onto: str,
    landings: dict[str, str],
    *,
    follows: bool,
) -> Plan:
    """Plan the rebase of HEAD on ONTO. If it FOLLOWS its parent, it gets that one's changes too."""
    past = history.past(caller, workspace, head, onto, landings)
    as_it_is = Plan(past.landed, past.carried)
    parent = parents.of(caller, workspace) if past.carried and follows else None
    if not (parent and past.carried and (tip := parents.tip_of(parent))):
        return as_it_is
    key = caller.repo.key
    earlier = parents.made_on(caller, parent.branch) & history.ahead(key, head, onto)
    without_parent = [*past.landed, past.carried, *sorted(earlier)]
    if parent.state == workspaces.DISCARDED and tip != parent.base:
        return Plan(without_parent, discarded=parent.name)
    if not parent.is_open or git.is_ancestor(key, tip, head):
        return as_it_is
    # If the parent is behind the target, HEAD may have the copies that an earlier rebase made.
    if not git.is_ancestor(key, onto, tip) and merged.find(caller.repo, tip, past.carried):
        return as_it_is
    of_parent = history.past(caller, parent, tip, onto, landings).landed
    return Plan(without_parent, None, tip, of_parent)


def git_command(repo: Repo, plan: Plan, target: str, head: str, onto: str) -> str:
    """Return the `git rebase` that carries out PLAN, naming the remote if ONTO is its commit."""
    names = (branches.short(ref) for ref, tip in branches.tips(repo, target).items() if tip == onto)
    where = plan.parent_tip[:10] if plan.parent_tip else shlex.quote(next(names, target))
    if not plan.left_out:
        return f"git rebase {where}"
    last = git.text(repo.key, "merge-base", head, *plan.left_out)
    return f"git rebase --onto {where} {last[:10]}"
