import os

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.system import log
from pcc_sandbox import arguments
from pcc_sandbox.commands import terminal
from pcc_sandbox.lifecycle import lifetime, takeovers
from pcc_sandbox.state import boxes


@verb
@arguments.one_box
@click.option("--cwd", default=".", metavar="DIR", help="Start there, from the working folder.")
def shell(caller: Caller, name: str, cwd: str) -> Answer:
    """Open your own terminal in BOX. The agent's commands wait meanwhile, 30 minutes at most.

    Example: pcc-sandbox shell web --cwd repo
    """
    db = boxes.open_store(caller)
    box = lifetime.require_running(db, boxes.named(db, name))
    with takeovers.hold(db, box, takeovers.PERSON, None, takeovers.LONGEST):
        status = terminal.attend(db, box, os.path.normpath(os.path.join(box.place.workdir, cwd)))
    if any(it.asked_by == takeovers.AGENT for it in takeovers.in_force(db, box)):
        log.say(f"the agent is still waiting. When you are done: pcc sandbox handback {box.name}")
    return Answer([status])
