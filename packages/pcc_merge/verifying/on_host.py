"""Setting a commit up, and running commands on it, in its checkout on this machine."""

import shlex
import tempfile
from collections.abc import Mapping

from pcc_common import errors, places
from pcc_common.environment import compose, isolation
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_common.tools import Sibling
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout
from pcc_merge.verifying import capped_log
from pcc_merge.verifying.runs import Run
from pcc_merge.verifying.verdicts import Failed, NoVerdict

_SESSION = Sibling("session", used_by=__name__)


class OnHost:
    def __init__(self, run: Run, checkout: Checkout, workspace: str, *, fresh: bool) -> None:
        self._run, self._checkout, self._workspace, self._fresh = run, checkout, workspace, fresh
        callers_own = (sessions.ID_VARIABLE, sessions.AGENT_VARIABLE, "PCC_PORT")
        self._env = {k: v for k, v in git.neutral_environment().items() if k not in callers_own}
        self._env |= {"PCC_WORKSPACE": workspace, "PCC_MAIN_CHECKOUT": checkout.repo.root}
        self._env |= compose.variables(checkout.repo.key, checkout.path)

    def set_up(self) -> None:
        """Apply the worktree template. A server that it starts lives until the run ends."""
        flags = ("--field", "port", *(() if self._fresh else ("--if-changed",)))
        setup = shlex.join(_SESSION.argv("setup", self._workspace, *flags))
        with tempfile.NamedTemporaryFile("r", dir=places.folder("tmp")) as port:
            command = f"exec {setup} >{shlex.quote(port.name)}"
            status = self._run.status("set-up", command, self._checkout.repo.root, self._env)
            self._env["PCC_PORT"] = port.read().strip()
        if status == errors.USAGE:
            self._run.close()
            said = capped_log.tail(self._run.log).rpartition("\n")[2]
            raise UsageError(said.removeprefix("pcc-session: "))
        if status:
            raise Failed("set-up failed")

    def require(self, what: str, command: str, variables: Mapping[str, str]) -> None:
        env = isolation.redirected(self._checkout, self._env, command)
        if leak := next(isolation.lasting_leaks(self._checkout, env, command), None):
            raise NoVerdict(f"its own code would not be tested: {leak}")
        self._run.require(what, command, self._checkout.path, {**env, **variables})

    def collect(self) -> None:
        """Do nothing: what the commands wrote is in the checkout already."""

    def close(self) -> None:
        """Do nothing: its processes end with the run."""
