"""Proving a project's settings: set a workspace up, and run the tests in it."""

import json
import sys
import time

from pcc_common import output, settings
from pcc_common.caller import Caller
from pcc_common.config import Config
from pcc_common.environment import isolation
from pcc_common.errors import Refused
from pcc_common.system import children, clock, log, user_commands
from pcc_common.vcs import git, repos
from pcc_front.routing.forwarding import sibling


def prove(caller: Caller) -> None:
    """Raise `Refused` unless both go well. The workspace then stays, to be looked at."""
    root, began = caller.repo.root, time.monotonic()
    if not (test := Config(caller.repo).get(settings.known()["land.test"])):
        raise Refused("there is no test command to prove. Set land.test, then try again.")
    argv = sibling("session").argv("create", "--like", "init-proof")
    made = children.finish(children.start(argv, cwd=root, stderr=None))
    if made.returncode:
        raise Refused("no workspace could be set up. Mend that, then run `pcc init --prove`.")
    workspace = json.loads(made.stdout)
    name, path = workspace["name"], workspace["path"]
    log.say(f"testing {name}: {test}")
    env = git.neutral_environment() | {"PCC_MAIN_CHECKOUT": root, "PCC_WORKSPACE": name}
    env = isolation.redirected(repos.require(path), env, test)
    if status := user_commands.run(test, cwd=path, env=env, output=sys.stderr):
        raise Refused(
            f"the tests exited with {status} in {output.short_path(path)}, so no work could land. "
            "Mend them, or change land.test with `pcc config set`. "
            f"`pcc session discard {name}` removes that workspace."
        )
    sibling("session").records("discard", name, directory=root)
    log.say(f"a new workspace passed the tests, in {clock.span(time.monotonic() - began)}.")
