"""A task's box, as pcc-sandbox shows it."""

import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_task import children
from pcc_task.box import home_archive
from pcc_task.box.credentials import OWN
from pcc_task.children import SANDBOX, SYNC, Child, Children

REPO = "repo"
UNFIT = "box_unfit"
"""The code of the error that says that the agent cannot work in such a box."""
_UNFIT_STATUS = 78
_NOTE = "the task's agent"
# If the runner dies the stream is empty, and then no earlier script must run.
_UNPACK = (
    f'umask 077; rm -f "$HOME/{OWN}/prepare.sh"; tar -xmf - -C "$HOME" && umask 022 && '
    f'exec sh "$HOME/{OWN}/prepare.sh" "$@"'
)
_PLUMBING_TIMEOUT = "2h"


class Gone(PccError):
    code = "box_gone"


class Box:
    def __init__(self, box_id: str, through: Children) -> None:
        self.id = box_id
        self.has_ignored = False
        """Whether `collect` found files that git ignores."""
        self._children = through

    def ask(self, verb: str, *args: str) -> Record:
        return self._children.ask(SANDBOX, verb, self.id, *args)[0]

    def upload(self, folder: str, cancelled: Callable[[], bool]) -> list[Record]:
        via = shlex.join(SANDBOX.argv("exec", "--no-log", "--shell", self.id, "--"))
        push = self._children.begin(SYNC, "push", folder, REPO, "--via", via)
        return self._children.finish(push, cancelled)

    @contextmanager
    def preparing(self, *agent: str) -> Iterator[Callable[[bytes], tuple[str, list[str]]]]:
        """Connect now, and prepare once the function is given the tar for the home folder.

        That returns the first commit of the box's repository, and any remarks.
        """
        child = self._start(_UNPACK, *agent)

        def prepare(home_tar: bytes) -> tuple[str, list[str]]:
            out, remarks = _finish(child, home_tar)
            return out.decode(errors="replace").strip(), remarks

        try:
            yield prepare
        finally:
            children.end(child)

    def start_agent(self, timeout: float, launch: int, resume: Sequence[str] = ()) -> None:
        """Start the agent on its prompt, or by the command RESUME. The first LAUNCH is 0."""
        flags = ("--detach", "--timeout", f"{timeout:f}", "--note", _note(launch))
        arguments = shlex.join([str(launch), *resume]) if launch else ""
        self.ask("exec", *flags, "--shell", "--", f'exec sh "$HOME/{OWN}/work.sh" {arguments}')

    def agent_step(self, launch: int) -> dict[str, Any] | None:
        steps = self.ask("show")["steps"]
        return next((step for step in steps if step["note"] == _note(launch)), None)

    def stop_agent(self, launch: int, *, abruptly: bool = False) -> None:
        if (step := self.agent_step(launch)) and step["state"] == "running":
            if abruptly:
                _finish(self._start(home_archive.script("kill_agent"), str(launch or "")))
                self.stop_agent(launch)
                return
            self.ask("stop", str(step["id"]))

    def follow(self, launch: int, *, ended: bool) -> Child:
        # The agent goes on while a person is in the box, and so must the watch on its spending.
        flags = ("--no-log", "--no-wait")
        argv = ("exec", *flags, self.id, "--", "sh", "-c", home_archive.script("follow"), "sh")
        arguments = ("ended" if ended else "", str(launch or ""))
        return self._children.start(SANDBOX, *argv, *arguments, reads_only=True)

    def collect(self, base: str, message: str, forced: str, into: IO[bytes]) -> None:
        text = message.encode(errors="replace")
        _, said = _finish(
            self._start(home_archive.script("collect"), base, forced, stdout=into), text
        )
        self.has_ignored = "has ignored files" in said

    def ignored(self, limit: int, into: IO[bytes]) -> None:
        _finish(self._start(home_archive.script("ignored"), str(limit), stdout=into))

    def secrets(self) -> dict[str, str]:
        try:
            found = json.loads(
                _finish(self._start(f'head -c 1000000 "$HOME/{home_archive.SECRETS}" || :'))[0]
            )
            return {str(value): str(name) for value, name in found.items()}
        except (ValueError, AttributeError, RecursionError):
            return {}

    def wake(self, lifetime: float) -> Record:
        """Make it run if it was paused, or has expired and kept its files."""
        box = self.ask("show")
        if box["state"] == "paused" or box.get("kept_in"):
            return self.ask(
                "resume", *(["--timeout", f"{lifetime:f}"] if box.get("kept_in") else [])
            )
        if box["state"] != "running":
            how = "was killed" if box["state"] == "killed" else "expired"
            raise Gone(f"its box {how} before the work came home. Run the task again.")
        return box

    def _start(self, script: str, *args: str, stdout: IO[bytes] | None = None) -> Child:
        flags = ("--no-log", "--timeout", _PLUMBING_TIMEOUT)
        argv = ("exec", *flags, self.id, "--", "sh", "-c", script, "sh", *args)
        return self._children.start(SANDBOX, *argv, stdout=stdout)


def _note(launch: int) -> str:
    return f"{_NOTE}, resumed ({launch})" if launch else _NOTE


def _finish(child: Child, stdin: bytes = b"") -> tuple[bytes, list[str]]:
    out, err = child.communicate(stdin)
    remarks = err.decode(errors="replace").strip().splitlines()[-3:]
    if child.returncode:
        cause = " ".join(remarks) or f"a step in the box ended with status {child.returncode}."
        code = UNFIT if child.returncode == _UNFIT_STATUS else "box"
        raise PccError(cause.removeprefix("pcc-sandbox: "), code=code)
    return out, remarks
