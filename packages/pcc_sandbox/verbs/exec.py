import os
import re

import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_sandbox import arguments, records
from pcc_sandbox.commands import running
from pcc_sandbox.lifecycle import lifetime, takeovers
from pcc_sandbox.scripting.scripts import Command
from pcc_sandbox.state import box_log, boxes


@verb
@click.option("--shell", is_flag=True, help="Give CMD to sh -c, as ssh does.")
@click.option("--cwd", default=".", metavar="DIR", help="Run there, from the working folder.")
@click.option("--env", multiple=True, metavar="NAME[=VALUE]", help="With no value, pass on yours.")
@click.option("--timeout", type=cli.DURATION, help="Stop it after this long, with status 124.")
@click.option("--detach", is_flag=True, help="Leave it running, and print its step.")
@click.option("--stdin", is_flag=True, help="With --detach: give it all of stdin.")
@click.option("--note", metavar="TEXT", help="What the step is for.")
@click.option("--no-log", is_flag=True, help="Record no step and no output.")
@click.option("--no-wait", is_flag=True, help="Run even while a person has the box.")
@arguments.one_box
@click.argument("words", metavar="-- CMD...", nargs=-1, required=True)
def exec_(
    caller: Caller,
    shell: bool,
    cwd: str,
    env: tuple[str, ...],
    timeout: float | None,
    detach: bool,
    stdin: bool,
    note: str | None,
    no_log: bool,
    no_wait: bool,
    name: str,
    words: tuple[str, ...],
) -> Answer:
    """Run a command in BOX, and exit with its status.

    Example: pcc-sandbox exec --cwd repo web -- npm test
    """
    if detach and no_log:
        raise UsageError("a detached command is followed through its log. Drop --no-log.")
    if timeout is not None and timeout < 0.001:
        raise UsageError("--timeout 0 would stop the command at once. Leave it out for no limit.")
    variables = dict(map(_variable, env))
    secrets = box_log.secrets_in([os.environ[given] for given in env if "=" not in given])
    argv = ["/bin/sh", "-c", " ".join(words)] if shell else list(words)
    db = boxes.open_store(caller)
    box = boxes.named(db, name)
    box = lifetime.require_running(db, box if no_wait else takeovers.outwait(db, box))
    cwd = os.path.normpath(os.path.join(box.place.workdir, cwd))
    command = Command(argv, cwd, variables, secrets, timeout)
    step = None if no_log else running.begin(db, box, command, note, detached=detach)
    if step and detach:
        running.detach(db, box, command, step, with_stdin=stdin)
        return Answer([records.step(step)])
    return Answer([running.in_front(db, box, command, step)])


def _variable(given: str) -> tuple[str, str]:
    name, equals, value = given.partition("=")
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name):
        raise UsageError("an --env has no valid name. Write NAME or NAME=VALUE.")
    if not equals and name not in os.environ:
        raise UsageError(f"--env {name}: there is no such variable. Export it, or give a value.")
    return name, value if equals else os.environ[name]
