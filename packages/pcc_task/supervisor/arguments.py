"""What the supervisor's verbs take and answer alike."""

from collections.abc import Callable
from typing import TypeVar

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer
from pcc_common.errors import UsageError
from pcc_task.state import tasks
from pcc_task.supervisor import control, records, registry
from pcc_task.supervisor.registry import Supervisor

F = TypeVar("F", bound=Callable[..., object])

wait = click.option("--wait", is_flag=True, help="Wait until it has nothing left to do.")
_names = click.argument("names", metavar="[NAME]...", nargs=-1)
_session = click.option("--session", "also", metavar="NAME", help="The same as NAME.")
_prompt = click.option("--prompt", metavar="TEXT", help="What the agent should do; - for stdin.")
_prompt_file = click.option("--prompt-file", metavar="FILE", help="Take the prompt from FILE.")


def names(function: F) -> F:
    return _names(_session(function))


def prompt(function: F) -> F:
    return _prompt(_prompt_file(function))


def chosen(caller: Caller, given: tuple[str, ...], also: str | None = None) -> list[Supervisor]:
    if not given and not also:
        raise UsageError("name a supervisor. See `pcc task status`.")
    items = inputs.expand((*given, *filter(None, [also])), "id", types=["supervisor"])
    return [_named(caller, item.value) for item in items]


def _named(caller: Caller, name: str) -> Supervisor:
    try:
        return registry.named(caller, name)
    except UsageError as unknown:
        try:
            tasks.require(caller, name)
        except UsageError:
            raise unknown from None
    raise UsageError(
        f"{name} is a task, and this verb is for supervisors. "
        f"See `pcc task show {name}`, or stop it with `pcc task kill {name}`.",
        code="not_found",
    )


def answer(caller: Caller, found: list[Supervisor], *, wait: bool, judge: bool = False) -> Answer:
    if wait:
        found = [control.settle(caller.db, supervisor) for supervisor in found]
    is_well = not any(supervisor.error or supervisor.state == registry.DEAD for supervisor in found)
    return Answer(
        records.supervisors(caller.db, found), yes=is_well or not (wait or judge), view=records.page
    )
