"""Telling a live session that its target has changed files that it has changed too."""

from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.state import event_kinds, events, sessions, workspaces
from pcc_common.state.sessions import Session
from pcc_common.state.store import Store
from pcc_common.system import log
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Repo
from pcc_common.work import branches, merged, snapshots
from pcc_common.work.branches import Refs


def audience(caller: Caller) -> list[tuple[Session, str]]:
    """Each live session, with its target."""
    found, default = [], None
    for session in sessions.live(caller.db, caller.repo.key):
        if workspace := workspaces.by_id(caller.db, session.address):
            found.append((session, workspace.target))
            continue
        with suppress(UsageError):
            default = default or branches.default(caller.repo, caller.config)
            found.append((session, default))
    return found


def tell(db: Store, refs: Refs, listeners: list[tuple[Session, str]]) -> None:
    key = refs.repo.key
    before = dict(db.execute("SELECT ref, tip FROM merge_targets WHERE repo = ?", [key]))
    now = {}
    for session, target in listeners:
        for ref, commit in refs.tips(target).items():
            now[ref] = commit
            if before.get(ref) != commit:
                try:
                    _tell_one(db, refs, session, target, ref, before.get(ref))
                except git.GitError as error:
                    log.say(f"cannot tell what {session.name} has changed. {error}")
    if now != before:
        with db.transaction():
            db.execute("DELETE FROM merge_targets WHERE repo = ?", [key])
            rows = [(key, *item) for item in now.items()]
            db.executemany("INSERT INTO merge_targets (repo, ref, tip) VALUES (?, ?, ?)", rows)


def _tell_one(
    db: Store, refs: Refs, session: Session, target: str, ref: str, old: str | None
) -> None:
    repo, new = refs.repo, refs.commits[ref]
    checkout = repos.at(session.path)
    head = git.commit(session.path, "HEAD") if checkout else None
    if not checkout or not head or not (fork := git.ask(repo.key, "merge-base", head, new)):
        return
    moved = set(git.changed(repo.key, fork, new))
    if moved and old and git.commit(repo.key, old):
        moved &= git.changed(repo.key, old, new).keys()
    if not moved:
        return
    committed = moved & git.changed(repo.key, fork, head).keys()
    if committed and _has_landed(db, repo, session, head, new):
        committed = set()
    paths = sorted(committed | moved & {change.path for change in snapshots.changes(checkout)})
    if not paths:
        return
    # The same commit comes by again when the local target catches up with the remote's.
    last = ("--literal-pathspecs", "rev-list", "-1", new, "--", *paths[:200])
    commit = git.text(repo.key, *last)
    text = (
        f"{branches.short(ref)} has changed files that you have changed too: "
        f"{log.listed(paths, 8)}. "
        "`pcc-merge check` shows any conflict, and `pcc-merge rebase` catches up."
    )
    data: event_kinds.TargetMoved = {
        "target": target,
        "target_ref": ref,
        "commit": commit,
        "paths": paths,
    }
    once = f"target_moved:{commit}:{session.address}"
    events.post(
        db,
        repo.key,
        event_kinds.TARGET_MOVED,
        log.printable(text),
        to=session.address,
        data=data,
        once=once,
    )


def _has_landed(db: Store, repo: Repo, session: Session, head: str, target: str) -> bool:
    if workspace := workspaces.by_id(db, session.address):
        return merged.of_workspace(repo, workspace, head, [target]) is not None
    return merged.find(repo, head, target) is not None
