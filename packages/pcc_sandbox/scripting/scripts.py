"""The lines of sh that are sent to a box. Each is step.sh, some values, and one call."""

import os
import shlex
from typing import NamedTuple

from pcc_sandbox.channels import guest
from pcc_sandbox.provider import BOOT
from pcc_sandbox.state.boxes import Box


class Command(NamedTuple):
    argv: list[str]
    cwd: str
    variables: dict[str, str]
    secrets: list[bytes]
    """What must not reach the log."""
    timeout: float | None


def in_front(box: Box, step: object, command: Command) -> str:
    return _run(box, step, command, "in_front")


def detach(box: Box, step: int, command: Command) -> str:
    return _line(box, step, "detach", runner=_run(box, step, command, "behind"))


def stop(box: Box, step: object) -> str:
    return _line(box, step, "stop")


def report(box: Box, step: int, out: int, err: int, size: int, *, wait: bool) -> str:
    return _line(box, step, f"await_news {out + err}; " * wait + f"report {out} {err} {size}")


def _run(box: Box, step: object, command: Command, function: str) -> str:
    timeout = f"{command.timeout:.3f}" if command.timeout else ""
    exports = "".join(f"export {k}={shlex.quote(v)}; " for k, v in command.variables.items())
    return _line(
        box,
        step,
        f"variables() {{ {box.environment}{exports}:; }}; {function} {shlex.join(command.argv)}",
        cwd=command.cwd,
        timeout=timeout,
        timer=timeout and _line(box, step, "time_out", timeout=timeout),
        secrets=os.fsdecode(b"".join(secret + b"\n" for secret in command.secrets)),
    )


def _line(box: Box, step: object, call: str, **values: str) -> str:
    values |= {
        "boot": BOOT,
        "step": f"{box.place.home}/.pcc-steps/{step}",
        "mark": f"{box.id}.{step}",
    }
    settings = "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items())
    return one_line(f"{guest.functions('scripting/step.sh')}\n{settings}{call}")


def one_line(script: str) -> str:
    """Encode SCRIPT as the one line that `BOOT` reads."""
    return "eval " + shlex.quote(script).replace("\n", "'\"$nl\"'")
