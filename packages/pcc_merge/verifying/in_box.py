"""Setting a commit up, and running commands on it, in a box of its own."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Mapping

from pcc_common import places
from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError
from pcc_common.settings.shared import BOX_SETUP
from pcc_common.system import files, log
from pcc_common.tools import Sibling
from pcc_common.vcs.repos import Checkout
from pcc_merge.settings import BOX_TEMPLATE
from pcc_merge.verifying import capped_log, runs
from pcc_merge.verifying.runs import Run
from pcc_merge.verifying.verdicts import Failed, NoVerdict

_SANDBOX, _SYNC = (Sibling(name, used_by=__name__) for name in ("sandbox", "sync"))
_PORT = "20000"
_SPARE_LIFETIME = 600
# 125 is how pcc-sandbox says that it failed itself.
_STEP = 'sh -c "$1" </dev/null 2>&1; status=$?; [ $status = 125 ] && exit 1; exit $status'
_MAKE_REPOSITORY = """
command -v git >/dev/null || exit 0
git init -q --template= && git -c core.bigFileThreshold=1 -c core.compression=0 add -A -f &&
git -c user.name=pcc -c user.email=pcc@localhost commit -q --allow-empty -m 'The commit under test'
"""
_GATHER_CHANGES = """
set -e
command -v git >/dev/null || { echo "The box has no git. Use an image that has it."; exit 1; }
mkdir -p ../changed/files
git diff -z --name-only --no-renames --diff-filter=D HEAD >../changed/deleted
{ git diff -z --name-only --no-renames --diff-filter=d HEAD
  git ls-files -z --others --exclude-standard; } |
  xargs -0 sh -c 'for f; do mkdir -p "../changed/files/$(dirname "./$f")"
    cp -PRp "./$f" "../changed/files/$f" || exit; done' sh
"""


class BoxLost(NoVerdict):
    pass


def require_usable(caller: Caller, provider: str) -> None:
    """Refuse a provider, or a template, with which no box can be made."""
    root = caller.repo.root
    reply = _SANDBOX.ask("providers", f"--provider={provider}", directory=root)
    if reply.error:
        raise UsageError(f"cannot test in a box: {reply.error}", code="unusable_provider")
    if not any(record["chosen"] for record in reply.records):
        reasons = [r["reason"] for r in reply.records if r["name"] == provider and r["reason"]]
        why = " ".join(reasons or reply.notes).removeprefix("pcc-sandbox: ")
        raise UsageError(
            f"cannot test in a box of {provider}: {why} See `pcc sandbox providers`.",
            code="unusable_provider",
        )
    if template := caller.config.get(BOX_TEMPLATE):
        _SANDBOX.records("templates", "show", "--", template, directory=root)


class InBox:
    """The box gets the checkout's files and no history. Nothing of the commit runs on the host."""

    def __init__(self, caller: Caller, run: Run, checkout: Checkout, provider: str) -> None:
        self._run, self._checkout, self._provider = run, checkout, provider
        from_setting = BOX_SETUP.key if caller.config.get(BOX_SETUP) else None
        self._template = caller.config.get(BOX_TEMPLATE) or from_setting
        self._via = shlex.join(_SANDBOX.argv("exec", "--no-log", "--shell", run.id, "--"))
        self._exists = False

    def set_up(self) -> None:
        # The template's cached part sees only the lock files. If that fails, all of it is run on
        # the whole commit, where a failure is the commit's and shows in the log.
        template = [f"--template={self._template}"] if self._template else []
        error = self._create(*template)
        if error and error.code == "setup":
            error = self._create(*template, "--no-setup")
        if error:
            raise BoxLost(f"no box could be made for its tests: {error}")
        report = self._sync("push", self._checkout.path, "repo")
        if left_out := [str(row["path"]) for row in report if row.get("reason") == "pattern"]:
            log.say(f"testing without {log.listed(left_out)}: .pccignore keeps that out of boxes.")
        self._plumb(_MAKE_REPOSITORY)
        if template:
            self.require("set-up", "pcc-setup", {})

    def require(self, what: str, command: str, variables: Mapping[str, str]) -> None:
        given = {"PCC_PORT": _PORT, **variables}
        flags = ["--no-log", "--cwd=repo", *(f"--env={k}={v}" for k, v in given.items())]
        argv = _SANDBOX.argv("exec", *flags, self._run.id, "--", "sh", "-c", _STEP, "sh", command)
        root = self._checkout.repo.root
        try:
            status = self._run.status(what, f"exec {shlex.join(argv)}", root, os.environ)
        except Failed:
            self._require_running()
            raise
        if status == 125 or status < 0:
            raise BoxLost(f"its box was lost during {what}. See {self._run.log}, then land again.")
        if status:
            self._require_running()
            raise runs.failure(what, status)

    def collect(self) -> None:
        """Bring what the commands changed in the box to the checkout."""
        self._plumb(_GATHER_CHANGES)
        top = self._checkout.path
        with tempfile.TemporaryDirectory(dir=places.folder("tmp")) as folder:
            self._sync("pull", "changed", folder)
            # The box is not trusted: no link of its making is followed, and none is taken.
            if not os.path.islink(listing := f"{folder}/deleted"):
                for path in os.fsdecode(files.read(listing) or b"").split("\0")[:-1]:
                    if _is_plain_path(top, path) and os.path.isfile(f"{top}/{path}"):
                        os.unlink(f"{top}/{path}")
            for parent, _, names in os.walk(folder):
                for source in (f"{parent}/{name}" for name in names):
                    path = os.path.relpath(source, f"{folder}/files")
                    if not os.path.islink(source) and _is_plain_path(top, path):
                        os.makedirs(os.path.dirname(f"{top}/{path}"), exist_ok=True)
                        shutil.copy(source, f"{top}/{path}")

    def close(self) -> None:
        if self._exists:
            _SANDBOX.ask("kill", self._run.id, directory=self._checkout.repo.root)

    def _create(self, *flags: str) -> PccError | None:
        self._exists = True
        lifetime = (self._run.timeout or 86400) + _SPARE_LIFETIME
        what = (f"--provider={self._provider}", f"--name={self._run.id}", "--label=for=land")
        order = ("create", *what, f"--timeout={lifetime:f}", f"--repo={self._checkout.path}")
        return _SANDBOX.ask(*order, *flags, directory=self._checkout.repo.root).error

    def _sync(self, verb: str, source: str, destination: str) -> list[dict[str, object]]:
        root = self._checkout.repo.root
        reply = _SYNC.ask(verb, source, destination, "--via", self._via, directory=root)
        if reply.error:
            raise BoxLost(f"its box was lost while files were copied: {reply.error}")
        return reply.records

    def _plumb(self, script: str) -> None:
        try:
            self.require("pcc's own step", script, {})
        except Failed as failure:
            self._run.close()
            said = capped_log.tail(self._run.log).rpartition("\n")[2]
            raise NoVerdict(f"in its box, {failure}: {said} See {self._run.log}") from None

    def _require_running(self) -> None:
        reply = _SANDBOX.ask("show", self._run.id, directory=self._checkout.repo.root)
        if reply.error or reply.records[0]["state"] != "running":
            raise BoxLost(f"its box ended before its tests. See {self._run.log}, then land again.")


def _is_plain_path(top: str, path: str) -> bool:
    """Whether PATH is relative, stays under TOP, and passes through no link and no .git."""
    full = f"{top}/{path}"
    return os.path.realpath(full) == full and ".git" not in path.lower().split("/")
