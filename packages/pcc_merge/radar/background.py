"""The async hook: after an agent's edit, run the radar in a process of its own."""

import os
import time
from contextlib import ExitStack, suppress

from pcc_common import hooks
from pcc_common.agents.hook_events import HookEvent
from pcc_common.caller import Caller
from pcc_common.settings.shared import RADAR_AUTO
from pcc_common.state import hook_flags
from pcc_common.state.sessions import Session
from pcc_common.system import locks
from pcc_common.vcs import repos
from pcc_merge.settings import RADAR_DELAY

_FLAG = "radar"
"""This flag holds the pid of a run that is still waiting, so that the hook starts no other."""


def handle(caller: Caller, event: HookEvent) -> None:
    session = hooks.agent_session(caller, event)
    if not session or not Caller(session.path).config.get(RADAR_AUTO):
        return
    # A connection must not cross a fork.
    caller.db.close()
    # The agent ends its async hooks when it exits, and its last edits matter most.
    if os.fork():
        return
    os.setsid()
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nothing, stream)
    os.chdir("/")
    with suppress(locks.Busy):
        _run_soon(session)


def _run_soon(session: Session) -> None:
    caller = Caller(repos.known_as(session.repo).root)
    with ExitStack() as waiting:
        # Whoever holds this has yet to look, and so will see our edit too.
        waiting.enter_context(locks.hold("radar-soon", session.repo, timeout=0))
        waiting.callback(hook_flags.clear, session.id, _FLAG)
        with suppress(FileNotFoundError), open(hook_flags.path(session.id, _FLAG), "w") as flag:
            print(os.getpid(), file=flag)
        time.sleep(caller.config.get(RADAR_DELAY))
        if not os.path.isdir(session.repo):
            return
        from pcc_merge.radar import sweep

        os.nice(10)
        sweep.run(caller, on_start=waiting.close)
