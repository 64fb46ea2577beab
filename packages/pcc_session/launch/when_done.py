"""The user's command for a workspace whose agent has finished, such as `pcc-merge pr`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pcc_common.caller import Caller
from pcc_common.environment import compose, isolation
from pcc_common.state import workspaces
from pcc_common.state.sessions import Session
from pcc_common.system import log, user_commands
from pcc_common.vcs import git
from pcc_session.checkout import unlanded_work
from pcc_session.settings import WHEN_DONE


def run(caller: Caller, session: Session) -> None:
    """Run worktree.whenDone if the agent, which exited with 0, left work and committed it all."""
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
    told |= compose.variables(workspace.repo, workspace.path)
    env = isolation.redirected(checkout, git.neutral_environment() | told)
    try:
        with _interruptible():
            status = user_commands.run(command, cwd=checkout.path, env=env, output=sys.stderr)
    except KeyboardInterrupt:
        status = -signal.SIGTERM
    if status:
        log.say(f"{WHEN_DONE.key} ended with status {status}. Mend that, and run it by hand.")


@contextmanager
def _interruptible() -> Iterator[None]:
    """Let a signal end the command and not the launcher, which must exit as the agent did."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
        signal.signal(number, signal.default_int_handler)
    blocked = signal.pthread_sigmask(signal.SIG_SETMASK, {signal.SIGUSR1, signal.SIGUSR2})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
