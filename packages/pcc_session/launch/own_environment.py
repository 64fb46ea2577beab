"""Giving an agent in a workspace an environment that leads to its own code."""

import os

from pcc_common.errors import PccError, explain
from pcc_common.state.sessions import Session
from pcc_common.system import files, log
from pcc_common.vcs import repos
from pcc_session.launch.agent_process import Command


def redirect(
    session: Session, command: Command, env: dict[str, str]
) -> tuple[Command, dict[str, str]]:
    """Return COMMAND and ENV, with all that led to another checkout leading to the session's."""
    if session.is_main or not (checkout := repos.at(session.path)):
        return command, env
    from pcc_common.environment import isolation

    try:
        new = isolation.redirected(checkout, env, quick=True)
    except (PccError, OSError) as error:  # The agent starts all the same, and is told.
        log.say(str(explain(error)))
        return command, env
    folder, name = os.path.split(command.path)
    for first in os.get_exec_path(new) if name == command.argv[0] else ():
        if first == folder:
            break
        is_ours = any(files.is_within(first, top) for top in (checkout.path, checkout.git_dir))
        if is_ours and os.access(f"{first}/{name}", os.X_OK):
            return command._replace(path=f"{first}/{name}"), new
    return command, new
