"""The stored outcome of every attempt to land, and telling those whom a failure concerns."""

import json
import os
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

from pcc_common import notify, waking
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.settings.shared import RETENTION
from pcc_common.state import event_kinds, events, store, workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log, wording
from pcc_common.vcs import git
from pcc_common.work import snapshots
from pcc_merge import tables
from pcc_merge.landing.outcomes import PR_OPEN, Outcome

_NOTICE_LINES = 20
_LATEST = "rowid IN (SELECT max(rowid) FROM landing_attempts WHERE repo = ?1 GROUP BY workspace)"


class _Attempt(NamedTuple):
    outcome: Outcome
    uncommitted: str
    """A digest of the workspace's uncommitted files at the time."""


def remember(
    caller: Caller,
    workspace: Workspace,
    outcome: Outcome,
    *,
    quiet: bool = False,
    after: Outcome | None = None,
) -> Outcome:
    """Store OUTCOME, announce it unless it has landed, and return it with its id and time.

    QUIET keeps it from the inbox and the person. With AFTER it is stored only if that is the last.
    """
    outcome = outcome._replace(id=store.new_id("a"), workspace_id=workspace.id, at=time.time())
    uncommitted = ""
    if outcome.has_failed and not outcome.tip:
        tip, uncommitted = _state_of(workspace)
        outcome = outcome._replace(tip=tip)
    last = latest(caller, workspace)
    # A `land --all` under cron meets the same failure every few minutes.
    is_news = not (quiet or outcome.target_failing or (last and _cause(last) == _cause(outcome)))
    row = {"id": outcome.id, "repo": caller.repo.key, "workspace": workspace.id, "at": outcome.at}
    row |= {"outcome": json.dumps(outcome._asdict()), "uncommitted": uncommitted}
    with caller.db.transaction():
        if after and after != latest(caller, workspace):
            return outcome
        caller.db.insert("landing_attempts", row)
        if outcome.has_failed or outcome.status == PR_OPEN:
            _post(caller, outcome, to=workspace.id if is_news else None)
    if outcome.has_failed and is_news:
        notify.person(caller.config, _headline(outcome), workspace.name, workspace.path)
        waking.wake(caller.db, workspace.id, waking.TOOL)
    return outcome


def expire(caller: Caller) -> None:
    """Delete the attempts that are past the retention, but for the last of an open workspace."""
    kept = [workspace.id for workspace in workspaces.open_in(caller.db, caller.repo.key)]
    tables.of(caller).execute(
        "DELETE FROM landing_attempts WHERE repo = ?1 AND at < ?2"
        f" AND NOT ({_LATEST} AND workspace IN (SELECT value FROM json_each(?3)))",
        [caller.repo.key, time.time() - caller.config.get(RETENTION), json.dumps(kept)],
    )


def stored(caller: Caller, only: Workspace | None = None) -> list[Outcome]:
    """Return every attempt in this repository, or of ONLY one workspace, oldest first."""
    found = _select(caller, "workspace = ?2", only.id) if only else _select(caller, "true")
    return [attempt.outcome for attempt in found]


def latest(caller: Caller, workspace: Workspace) -> Outcome | None:
    last = "rowid = (SELECT max(rowid) FROM landing_attempts WHERE repo = ?1 AND workspace = ?2)"
    return next((attempt.outcome for attempt in _select(caller, last, workspace.id)), None)


def standing(caller: Caller) -> list[Outcome]:
    """Return the failures whose workspaces have neither changed nor landed since."""
    still_open = {w.id: w for w in workspaces.open_in(caller.db, caller.repo.key)}
    return [
        outcome._replace(name=workspace.name)
        for outcome, uncommitted in _select(caller, _LATEST)
        if outcome.has_failed
        and (workspace := still_open.get(outcome.workspace_id or ""))
        and (uncommitted or not outcome.tip or outcome.tip != workspace.landed_tip)
        and _state_of(workspace) == (outcome.tip, uncommitted)
    ]


def _select(caller: Caller, condition: str, *values: object) -> list[_Attempt]:
    query = (
        "SELECT outcome, uncommitted FROM landing_attempts"
        f" WHERE repo = ?1 AND {condition} ORDER BY rowid"
    )
    rows = tables.of(caller).execute(query, [caller.repo.key, *values])
    return [_Attempt(_parse(outcome), uncommitted) for outcome, uncommitted in rows]


def _parse(text: str) -> Outcome:
    """Read a stored outcome, less any field that a later release added."""
    return Outcome(**{k: v for k, v in json.loads(text).items() if k in Outcome._fields})


def _state_of(workspace: Workspace) -> tuple[str | None, str]:
    """Return the workspace's HEAD, and a digest of its uncommitted files that is empty if none."""
    with suppress(PccError):
        if checkout := workspace.checkout:
            paths = sorted(change.path for change in snapshots.changes(checkout))
            marks = [(path, _size_and_time(os.path.join(checkout.path, path))) for path in paths]
            digest = f"{zlib.crc32(json.dumps(marks).encode()):08x}" if marks else ""
            return git.commit(checkout.path, "HEAD"), digest
    return None, ""


def _size_and_time(path: str) -> tuple[int, int] | None:
    try:
        found = os.lstat(path)
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns


def _cause(outcome: Outcome) -> tuple[object, ...]:
    return outcome.status, outcome.code, outcome.tip, outcome.target_failing, *outcome.conflicts


def _headline(outcome: Outcome) -> str:
    if not outcome.has_failed:
        return log.printable(f"{outcome.name} is on its way to {outcome.target}: {outcome.reason}")
    return log.printable(f"{outcome.name} did not land on {outcome.target}: {outcome.reason}")


def _post(caller: Caller, outcome: Outcome, *, to: str | None) -> None:
    lines = wording.without_escapes(outcome.output or "").splitlines()[-_NOTICE_LINES:]
    text = "\n".join([_headline(outcome), *(f"| {log.printable(line)}" for line in lines)])
    data: event_kinds.Attempt = {
        "name": outcome.name,
        "target": outcome.target,
        "status": outcome.status,
        "attempt": outcome.id or "",
    }
    kind = event_kinds.LANDING_FAILED if outcome.has_failed else event_kinds.PR_OPEN
    events.post(caller.db, caller.repo.key, kind, text, to=to, data=data)
