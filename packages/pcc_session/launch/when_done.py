"""The user's command for a workspace whose agent has finished, such as `pcc-merge pr`."""

import contextlib
import os
import signal

from pcc_common.caller import Caller
from pcc_common.state import workspaces
from pcc_common.state.sessions import Session
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_session.checkout import unlanded_work
from pcc_session.launch import agent_process
from pcc_session.settings import WHEN_DONE


def run(caller: Caller, session: Session) -> None:
    """For the launcher of an agent that exited with 0. Work is finished once it is committed."""
    if not (command := caller.config.get(WHEN_DONE)):
        return
    workspace = workspaces.by_id(caller.db, session.address)
    if not workspace or not workspace.is_open or not (checkout := workspace.checkout):
        return
    if unfinished := unlanded_work.uncommitted(checkout):
        log.say(f"{WHEN_DONE.key} was not run: {workspace.name} has {' and '.join(unfinished)}.")
        return
    if not unlanded_work.assess(caller, workspace).work:
        return
    log.say(f"{workspace.name} is done: {command}")
    told = {"PCC_MAIN_CHECKOUT": caller.repo.root, "PCC_WORKSPACE": workspace.name}
    with contextlib.chdir(checkout.path):
        pid = os.posix_spawnp(
            "sh",
            ["sh", "-c", command],
            git.neutral_environment() | told,
            file_actions=[
                (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                (os.POSIX_SPAWN_DUP2, 2, 1),
            ],
            # The launcher blocks the signals that it relays, and Python ignores this one.
            setsigmask=(),
            setsigdef=[signal.SIGPIPE],
        )
    if status := agent_process.wait(pid):
        log.say(f"{WHEN_DONE.key} ended with status {status}. Mend that, and run it by hand.")
