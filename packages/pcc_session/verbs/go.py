import shlex

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, NameNeeded, for_person, verb
from pcc_common.system import log
from pcc_session import records
from pcc_session.reaching import jumping


@verb
@click.argument("name", required=False)
def go(caller: Caller, name: str | None) -> Answer:
    """Jump to an agent's tmux pane. Outside tmux, this terminal is attached to it.

    With no NAME it is the agent that has needed you for longest, else the one longest idle.

    Example: pcc-session go auth
    """
    session = caller.session_named(name) if name else jumping.longest_waiting(caller)
    if not session:
        raise NameNeeded("no agent is waiting in tmux. Name one; `pcc status` shows them.")
    pane = jumping.pane_of(session)
    if not jumping.jump(pane):
        attach = shlex.join(["tmux", "-S", pane.socket, "attach", "-t", pane.id])
        log.say(f"no terminal shows {session.name}'s tmux session. In one, run: {attach}")
    return Answer([] if for_person() else [records.session(session)])
