"""Around an agent's shell calls: deny the plain cases before, and claim what changed afterwards."""

import os
from contextlib import suppress

from pcc_claim import claims, holders, unlanded
from pcc_claim.hooks import edit, shell_lines, stash
from pcc_common import hooks
from pcc_common.agents.hook_events import HookEvent, Reply
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.state import hook_flags, sessions
from pcc_common.state.sessions import Session
from pcc_common.system import locks

MOST_CLAIMED = 1000
"""Files in one look. A formatter or a generator may change many more."""
_SWEPT = "swept"
"""The flag whose time says when the last look began."""
_CLOCK_TICK = 0.05
"""Files are stamped by a coarser clock than the one that says when a session started."""


def before_call(caller: Caller, event: HookEvent) -> Reply | None:
    if event.command is None:
        raise PccError("the agent's payload names no command.")
    commands = list(shell_lines.commands(event.command, caller.directory))
    if refusal := stash.refusal(caller.db, commands):
        return Reply(denial=edit.said([refusal]))
    if not claims.has_exclusive(caller.db.require(claims.SCHEMA)):
        return None
    paths = [path for command in commands for path in shell_lines.written(command)]
    edits = edit.planned(caller, hooks.agent_session(caller, event), paths)
    refusals = [found for each in edits if (found := each.refusal())]
    if refusals and edit.enforcement(caller) == "block":
        return Reply(denial=edit.said(refusals))
    return None


def sweep(caller: Caller, event: HookEvent) -> None:
    """Claim what has changed since the last look, and warn the agent of others' claims on it."""
    if not (session := hooks.agent_session(caller, event)):
        return
    flags = hooks.flags_of(session, event)
    # The hook before a turn waits here for a look that is under way in the background.
    with locks.hold("sweep", session.path):
        if (ran := hook_flags.since(flags, hook_flags.SHELL)) is None:
            return
        since = hook_flags.since(flags, _SWEPT) or session.started_at - _CLOCK_TICK
        hook_flags.put(flags, f"{_SWEPT}.new")
        for worker in (session, *sessions.guests(caller.db, session)):
            if os.path.isdir(worker.path):
                _claim_changes(Caller(worker.path), session, worker, since)
        with suppress(FileNotFoundError):  # The session has ended meanwhile.
            os.replace(hook_flags.path(flags, f"{_SWEPT}.new"), hook_flags.path(flags, _SWEPT))
        if hook_flags.since(flags, hook_flags.SHELL) == ran:
            hook_flags.clear(flags, hook_flags.SHELL)


def _claim_changes(caller: Caller, session: Session, worker: Session, since: float) -> None:
    changed = unlanded.paths(caller, holders.Holder(caller.db, worker.address), worker.path)
    paths = (os.path.join(worker.path, path) for path in sorted(changed))
    edits = edit.planned(caller, session, (path for path in paths if _changed_at(path) >= since))
    # In a checkout that is shared, the change is more likely to be that of the file's holder.
    edits = [e for e in edits if all(claim.checkout != worker.path for claim in e.others)]
    edits.sort(key=lambda each: not each.view.blocking(each.others))
    is_silent, told = edit.enforcement(caller) == "off", list[str]()
    for each in edits[:MOST_CLAIMED]:
        warnings = {} if is_silent else _warnings(each, worker.address)
        told += warnings.values()
        each.record(worker.address, list(warnings))
    if told:
        edit.tell_later(edits, told)


def _warnings(each: edit.Edit, reader: str) -> dict[str, str]:
    warnings = each.warnings(reader)
    for held in each.view.blocking(each.others):
        if (subject := edit.subject_of(held.claim)) in warnings:
            warnings[subject] = (
                f"A shell call of yours changed {each.file.path}, but {held.describe(each.file)} "
                f"Undo that change, or agree on it with {edit.how_to_ask(held)}."
            )
    return warnings


def _changed_at(path: str) -> float:
    """Return when PATH was last written, or for a deleted one, when its nearest folder was."""
    try:
        return os.lstat(path).st_ctime
    except (FileNotFoundError, NotADirectoryError):
        return _changed_at(os.path.dirname(path))
