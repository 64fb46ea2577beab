"""Running another of pcc's tools. A tool may run itself, or one of a lower layer."""

import json
import os
import sys
from typing import Any, NamedTuple, NoReturn

from pcc_common import errors
from pcc_common.errors import PccError
from pcc_common.system import children, log

_LAYERS = (
    ("session", "claim", "merge_watch", "sync", "sandbox", "review"),
    ("merge",),
    ("task",),
    ("mcp", "board"),
    ("front",),
)
_LAYER_OF = {name: level for level, names in enumerate(_LAYERS) for name in names}
_ERRORS = {errors.NO: errors.Refused, errors.USAGE: errors.UsageError}


class Reply(NamedTuple):
    status: int
    records: list[dict[str, Any]]
    error: PccError | None
    notes: list[str]
    """What else the tool said on stderr."""

    @classmethod
    def parse(cls, status: int, stdout: bytes, stderr: bytes) -> "Reply":
        """Read what a tool printed when it was given --json."""
        error, notes = None, []
        for line in stderr.decode(errors="replace").splitlines():
            if line.startswith('{"type":"error"'):
                said = json.loads(line)
                error = _ERRORS.get(status, PccError)(said["message"], code=said["code"])
            elif line.strip():
                notes.append(line)
        if not error and status not in (errors.YES, errors.NO):
            error = PccError(notes[-1] if notes else f"a pcc tool ended with status {status}.")
        return cls(status, [json.loads(line) for line in stdout.splitlines()], error, notes)


class Sibling:
    """Runs another pcc tool, as in `Sibling("session", used_by=__name__).records("list")`."""

    def __init__(self, name: str, *, used_by: str) -> None:
        user = used_by.partition(".")[0].removeprefix("pcc_")
        if name != user and _LAYER_OF[name] >= _LAYER_OF[user]:
            raise PccError(f"pcc_{user} may not run pcc_{name}, which is not below it.")
        self.name = name

    def argv(self, *args: str) -> list[str]:
        # cron has no PATH to speak of, and -P keeps a repository's own click.py from being loaded.
        argv = [sys.executable, "-P", "-m", f"pcc_{self.name}", *args]
        log.command(argv)
        return argv

    def ask(self, *args: str, directory: str | None = None, stdin: bytes = b"") -> Reply:
        """Run a verb with --json, and return whatever came of it."""
        end = args.index("--") if "--" in args else len(args)
        argv = self.argv(*args[:end], "--json", *args[end:])
        done = children.run(argv, cwd=directory, stdin=stdin)
        return Reply.parse(done.returncode, done.stdout, done.stderr)

    def records(
        self, *args: str, directory: str | None = None, stdin: bytes = b""
    ) -> list[dict[str, Any]]:
        """Like `ask`, but the tool's error is raised, and its notes go to our stderr."""
        reply = self.ask(*args, directory=directory, stdin=stdin)
        for note in reply.notes:
            log.line(note)
        if reply.error:
            raise reply.error
        return reply.records

    def detach(self, *args: str, directory: str = "/") -> int:
        """Start it so that it outlives this process and its terminal. Returns its pid."""
        return children.detach(self.argv(*args), cwd=directory).pid

    def become(self, *args: str) -> NoReturn:
        os.execv(sys.executable, self.argv(*args))
