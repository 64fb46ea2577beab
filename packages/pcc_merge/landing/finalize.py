"""What follows the target's move: the record of it, the notices, and reclaiming the workspace."""

from pcc_common.caller import Caller
from pcc_common.state import event_kinds, events, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_merge import occupants, working_files
from pcc_merge.landing import ledger
from pcc_merge.landing.ledger import Landing
from pcc_merge.landing.target import Target
from pcc_merge.radar import last_run

_SESSION = Sibling("session", used_by=__name__)


def finish(caller: Caller, landing: Landing) -> bool:
    """Returns whether the workspace was reclaimed. Each step may be taken twice."""
    reclaimed = False
    if workspace := workspaces.by_id(caller.db, landing.workspace):
        note(caller, workspace, landing.tip, landing.result)
        what = f"{workspace.name} landed on {landing.target}"
        _announce(caller, workspace, landing, what)
        target = Target(caller, landing.target)
        target.tell_occupants(what, landing.previous, landing.result, landing.id)
        reclaimed = reclaim(caller, workspace)
    ledger.mark(caller, landing, ledger.LANDED)
    return reclaimed


def note(caller: Caller, workspace: Workspace, tip: str, commit: str) -> None:
    workspaces.record_landing(caller.db, workspace, tip, commit)
    last_run.forget_target(caller, workspace.id)


def reclaim(caller: Caller, workspace: Workspace) -> bool:
    checkout = workspace.checkout
    if workspace.is_open and not (checkout and occupants.of(caller, checkout)):
        reply = _SESSION.ask("cleanup", workspace.id, directory=caller.repo.root)
        for line in reply.notes:
            log.line(line)
        if reply.error:
            log.say(f"{workspace.name} has landed, but was not reclaimed: {reply.error}")
    now = workspaces.by_id(caller.db, workspace.id)
    return now is None or not now.is_open


def recover(caller: Caller) -> None:
    """Conclude the landings that were cut off. The caller holds the `land` lock."""
    for landing in ledger.select(caller, ledger.LANDING):
        target = Target(caller, landing.target)
        if target.tip == landing.previous and _files_have_moved(target, landing):
            why = "pcc land: finish"
            move = ("update-ref", "-m", why, target.ref, landing.result, landing.previous)
            working_files.whole(caller.repo.key, *move)
        if git.is_ancestor(caller.repo.key, landing.result, target.ref):
            log.say(f"finishing a landing on {landing.target} that was cut off.")
            finish(caller, landing)
        else:
            ledger.drop(caller, landing)


def _files_have_moved(target: Target, landing: Landing) -> bool:
    """git's fast-forward writes the index first, and may have died before it moved the branch."""
    if not (checkout := target.checkout):
        return False
    paths = git.changed(checkout.path, landing.previous, landing.result)
    behind = git.fields(
        checkout.path, "diff-index", "--cached", "-z", "--name-only", landing.result
    )
    return bool(paths) and paths.keys().isdisjoint(behind)


def _announce(caller: Caller, workspace: Workspace, landing: Landing, what: str) -> None:
    checkout = workspace.checkout
    is_live = checkout is not None and bool(occupants.of(caller, checkout))
    advice = " You can go on here; `pcc-merge rebase` brings you up to date." if is_live else ""
    data: event_kinds.Landed = {
        "name": workspace.name,
        "target": landing.target,
        "commit": landing.result,
    }
    events.post(
        caller.db,
        caller.repo.key,
        event_kinds.LANDED,
        f"{what} as {landing.result[:10]}.{advice}",
        to=workspace.id if is_live else None,
        data=data,
        once=landing.id,
    )
