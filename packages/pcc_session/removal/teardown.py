"""Undoing a workspace's set-up with `worktree.preRemove`, before it is removed."""

import os
import sys
from contextlib import suppress

from pcc_common.caller import Caller
from pcc_common.state import workspaces
from pcc_common.state.workspaces import Workspace
from pcc_common.system import locks, log
from pcc_common.work import template_files
from pcc_session import settings
from pcc_session.checkout import template
from pcc_session.removal import removal


def run(caller: Caller, workspace: Workspace, *, must_succeed: bool) -> None:
    """Run the command once for each set-up. With MUST_SUCCEED, a failure raises `removal.Kept`."""
    command = caller.config.get(settings.PRE_REMOVE)
    if not command or not (checkout := workspace.checkout):
        return
    if workspace.borrowed == workspaces.WORKTREE:  # Its folder stays.
        return
    from pcc_common.system import user_commands

    names = (template_files.WAS_SET_UP, template_files.LAST_SET_UP)
    notes = [os.path.join(checkout.git_dir, name) for name in names]
    with locks.hold("teardown", workspace.id):
        # One that was never set up may hold a task's code, which has only ever run in a box.
        if not any(map(os.path.exists, notes)):
            return
        removal.check(caller.db, workspace)
        removal.check_neighbours(workspace)
        if workspace.hold:
            log.say(f"worktree.preRemove was not run: {workspace.name} is held, so not trusted.")
            return
        log.say(f"tearing down {workspace.name}: {command}")
        env = template.environment(caller, workspace, checkout, command)
        if status := user_commands.run(command, cwd=checkout.path, env=env, output=sys.stderr):
            failed = f"worktree.preRemove ended with status {status}."
            if must_succeed:
                way_out = f"Mend that and run `pcc cleanup {workspace.name}`, or discard it."
                raise removal.Kept(workspace, f"{failed} {way_out}")
            log.say(f"{failed} {workspace.name} is removed all the same.")
            return
        for note in notes:
            with suppress(FileNotFoundError):
                os.unlink(note)
