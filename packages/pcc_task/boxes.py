"""A task's box, as pcc-sandbox shows it."""

import json
import shlex
from collections.abc import Callable
from typing import IO, Any

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_task import kit
from pcc_task.access import OWN
from pcc_task.children import SANDBOX, SYNC, Child, Children

REPO = "repo"
_NOTE = "the task's agent"
_UNPACK = f'umask 077; tar -xmf - -C "$HOME" && umask 022 && exec sh "$HOME/{OWN}/prepare.sh" "$@"'
_PLUMBING_TIMEOUT = "1h"


class Gone(PccError):
    code = "box_gone"


class Box:
    def __init__(self, box_id: str, children: Children) -> None:
        self.id = box_id
        self._children = children

    def ask(self, verb: str, *args: str) -> Record:
        return self._children.ask(SANDBOX, verb, self.id, *args)[0]

    def upload(self, folder: str, cancelled: Callable[[], bool]) -> list[Record]:
        via = shlex.join(SANDBOX.argv("exec", "--no-log", "--shell", self.id, "--"))
        push = self._children.begin(SYNC, "push", folder, REPO, "--via", via)
        return self._children.finish(push, cancelled)

    def prepare(self, home_tar: bytes, *agent: str) -> tuple[str, list[str]]:
        """Returns the first commit of the box's repository, and any remarks."""
        out, err = self._run(_UNPACK, *agent, stdin=home_tar)
        return out.decode(errors="replace").strip(), err

    def start_agent(self, timeout: float) -> None:
        flags = ("--detach", "--timeout", f"{timeout:f}", "--note", _NOTE)
        self.ask("exec", *flags, "--shell", "--", f'exec sh "$HOME/{OWN}/work.sh"')

    def agent_step(self) -> dict[str, Any] | None:
        return next((step for step in self.ask("show")["steps"] if step["note"] == _NOTE), None)

    def stop_agent(self) -> None:
        if (step := self.agent_step()) and step["state"] == "running":
            self.ask("stop", str(step["id"]))

    def follow(self) -> Child:
        argv = ("exec", "--no-log", self.id, "--", "sh", "-c", kit.script("follow"))
        return self._children.start(SANDBOX, *argv, reads_only=True)

    def collect(self, base: str, message: str, forced: str, into: IO[bytes]) -> None:
        text = message.encode(errors="replace")
        self._run(kit.script("collect"), base, forced, stdin=text, stdout=into)

    def secrets(self) -> dict[str, str]:
        try:
            found = json.loads(self._run(f'head -c 1000000 "$HOME/{kit.SECRETS}" || :')[0])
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

    def _run(
        self, script: str, *args: str, stdin: bytes = b"", stdout: IO[bytes] | None = None
    ) -> tuple[bytes, list[str]]:
        flags = ("--no-log", "--timeout", _PLUMBING_TIMEOUT)
        argv = ("exec", *flags, self.id, "--", "sh", "-c", script, "sh", *args)
        child = self._children.start(SANDBOX, *argv, stdout=stdout)
        out, err = child.communicate(stdin)
        remarks = err.decode(errors="replace").strip().splitlines()[-3:]
        if child.returncode:
            cause = " ".join(remarks) or f"a step in the box ended with status {child.returncode}."
            raise PccError(cause.removeprefix("pcc-sandbox: "), code="box")
        return out, remarks
