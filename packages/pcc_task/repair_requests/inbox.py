"""Giving the brief to an agent that is still working in the workspace."""

import json
import time

from pcc_common.caller import Caller
from pcc_common.output import Record
from pcc_common.state import store
from pcc_common.state.sessions import Session
from pcc_common.state.workspaces import Workspace
from pcc_task import agents
from pcc_task.children import MERGE, SESSION
from pcc_task.repairing import brief, repairs
from pcc_task.repairing.combination import Combination
from pcc_task.repairing.repairs import INBOX, TOLD, Repair
from pcc_task.state import spec as specs
from pcc_task.state import tasks

_MESSAGE_LIMIT = 8000


def tell(caller: Caller, workspace: Workspace, session: Session, landing: Record) -> str:
    """Send the brief, unless the same failure was sent before. Returns what to tell the user."""
    db, root = caller.db, caller.repo.root
    told = (r for r in repairs.of_workspace(db, workspace.id) if r.status == TOLD)
    if any(_cause(repair.failed_landing) == _cause(landing) for repair in told):
        return "its agent is still working there, and has had the brief already"
    given = Combination.of(MERGE.records("combine", workspace.id, directory=root)[0])
    task = tasks.of_workspace(db.require(tasks.SCHEMA), workspace.id)
    prompt = task and (spec.prompt if (spec := specs.kept(task)) else task.title)
    text = brief.write(
        root, landing, given, prompt=prompt, test=landing.get("test"), for_inbox=True
    )
    sending = ("send", "--no-session", "--wake", f"--to={session.name}", "-")
    (sent,) = SESSION.records(*sending, directory=root, stdin=text[:_MESSAGE_LIMIT].encode())
    repair = Repair(
        id=store.new_id("repair"),
        repo=workspace.repo,
        workspace=workspace.id,
        name=workspace.name,
        how=INBOX,
        agent=agents.of_program(session.program),
        landing=json.dumps(landing),
        started_at=time.time(),
    )
    reason = "its agent is still working there, and has the brief in its inbox"
    if sent["waits_because"]:
        reason += f", where it waits: {sent['waits_because']}"
    with db.transaction():
        db.insert("repairs", repair._asdict())
        repairs.end(db, repair, TOLD, reason)
    return reason


def _cause(landing: Record) -> tuple[object, ...]:
    return tuple(landing.get(field) for field in ("status", "tip", "conflicts", "findings"))
