import os
from collections.abc import Iterator
from typing import Any

import click

from pcc_common import inputs, output
from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, NameNeeded, verb, zero_option
from pcc_common.errors import PccError, Refused, UsageError
from pcc_common.inputs import Item
from pcc_common.output import Record
from pcc_common.settings import dollars
from pcc_common.state import workspaces
from pcc_common.system import log, wording
from pcc_task import agents, settings
from pcc_task.repair_requests import failures, restoring
from pcc_task.repair_requests.dispatching import Options
from pcc_task.repair_requests.side_by_side import Repairs, Subject
from pcc_task.repairing import landings, repairs
from pcc_task.repairing.queueing import Wishes
from pcc_task.state import summaries, tasks

_TRIES_WITH_LAND = 2


@verb
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every workspace whose landing has failed.")
@click.option("--agent", type=click.Choice(agents.NAMES), help="By default, who did the work.")
@click.option("--model", metavar="NAME", help="The agent's model.")
@click.option("--command", metavar="SH", help="Any other agent; it gets the brief on stdin.")
@click.option("--timeout", type=DURATION, help="How long the agent may work on each try.")
@click.option("--budget", metavar="USD", type=dollars, help="What each try may cost.")
@click.option("--provider", metavar="NAME", help="Where a task's work gets its box.")
@click.option("--land", is_flag=True, help="Land each result, and try again if that fails.")
@click.option("--test", metavar="CMD", help="By default, the command of the failed landing.")
@click.option("--tries", type=click.IntRange(1), metavar="N", help="1, or with --land 2.")
@click.option("--restore", is_flag=True, help="Take back the latest repair of each of NAMES.")
@click.option("--list", "listing", is_flag=True, help="Show past repairs, and start none.")
@zero_option
def repair(
    caller: Caller,
    names: tuple[str, ...],
    every: bool,
    restore: bool,
    listing: bool,
    zero: bool,
    **flags: Any,
) -> Answer:
    """Have an agent mend workspaces whose landing failed.

    A task's work is repaired in a box, and a session's in its workspace, by its own agent. A repair
    that drops the work, undoes another's or weakens the tests is held for you. Exits 1 unless all
    were repaired, or with --land unless all landed.

    Example: pcc-merge land --all | pcc-task repair - | pcc-merge land -
    """
    if restore or listing:
        given = every or any(value not in (None, False) for value in flags.values())
        if given or (restore and listing):
            raise UsageError("--restore and --list take only names. Give no other flag.")
    if listing:
        return Answer(_listed(caller, names, zero), empty="Nothing has been repaired.")
    if names and every:
        raise UsageError("give names or --all, not both.")
    if not (names or every):
        raise NameNeeded("name a workspace, or give `-` or --all. See `pcc merge landings`.")
    if restore:
        return Answer(_restored(caller, names, zero), view=_restored_for_person)
    side_by_side = Repairs(_options(flags), caller.config.get(settings.MAX_CONCURRENT))
    subjects = _failed(caller) if every else _named(Caller(caller.directory), names, zero)
    if flags["land"] and caller.in_repository:
        os.chdir(caller.repo.root)  # A workspace that lands is removed.
    results = side_by_side.results(subjects)
    return Answer(results, view=_for_person, empty="No failed landing is waiting for a repair.")


def _options(flags: dict[str, Any]) -> Options:
    if flags["command"] is not None and (flags["agent"] or flags["model"]):
        raise UsageError("--command excludes --agent and --model. Give one or the other.")
    for name in ("command", "test"):
        if flags[name] is not None and not flags[name].strip():
            raise UsageError(f"--{name} is empty. Give a shell command.")
    if flags["timeout"] == 0:
        raise UsageError("the timeout must be more than 0. Give one such as 30m.")
    tries = flags["tries"] or (_TRIES_WITH_LAND if flags["land"] else 1)
    wishes = Wishes(*(flags[name] for name in Wishes._fields))
    return Options(wishes, flags["land"], flags["test"], tries)


def _failed(caller: Caller) -> list[Subject]:
    """Return the failures that an agent could mend, and the repairs that were cut off."""
    found = [
        landing["workspace_id"]
        for landing in failures.standing(caller)
        if landings.is_repairable(landing) or landing.get("target_failing")
    ]
    cut_off = repairs.select(caller.db, "repo = ? AND ended_at IS NULL", caller.repo.key)
    known = (workspaces.by_id(caller.db, key) for key in [*found, *(r.workspace for r in cut_off)])
    return [Subject(caller.repo.root, workspace) for workspace in known if workspace]


def _named(caller: Caller, names: tuple[str, ...], zero: bool) -> Iterator[Subject | PccError]:
    types = ("landing", "task", "workspace", "session")
    for item in inputs.expand(names, "name", types=types, zero=zero):
        record = item.record or {}
        status = record.get("status" if record.get("type") == "landing" else "landing")
        is_empty_task = record.get("type") == "task" and record.get("branch", "") is None
        has_no_workspace = is_empty_task or record.get("workspace_id", "") is None
        if status in landings.NOT_FAILED or has_no_workspace:
            continue
        try:
            there = caller.at(item.repo)
            yield Subject(there.repo.root, _workspace(there, item))
        except PccError as error:
            yield error


def _workspace(caller: Caller, item: Item) -> workspaces.Workspace:
    """A name may have been changed, or used again, since a record was printed."""
    record = item.record or {}
    known = record.get("id" if record.get("type") == "workspace" else "workspace_id")
    found = workspaces.by_id(caller.db, known) if isinstance(known, str) else None
    return found or workspaces.require(caller.db, caller.repo.key, item.value)


def _listed(caller: Caller, names: tuple[str, ...], zero: bool) -> Iterator[Record]:
    wanted = {_workspace(caller, item).id for item in inputs.expand(names, "name", zero=zero)}
    for found in repairs.select(caller.db, "repo = ?", caller.repo.key):
        if not names or found.workspace in wanted:
            yield repairs.record(caller.db, found)


def _restored(caller: Caller, names: tuple[str, ...], zero: bool) -> Iterator[Record | PccError]:
    for item in inputs.expand(names, "name", zero=zero):
        try:
            there = caller.at(item.repo)
            yield repairs.record(there.db, restoring.restore(there.db, _workspace(there, item)))
        except Refused as refusal:
            yield Refused(f"cannot restore {item.value}: {refusal}")
        except PccError as error:
            yield error


def _restored_for_person(record: Record) -> str:
    return f"{output.bold(record['name'])}: as it was before the repair"


def _for_person(record: Record) -> str:
    is_repaired = record["status"] == tasks.SUCCEEDED
    facts = ["repaired" if is_repaired else "not repaired"]
    facts += [wording.dollars(record["cost_usd"])] if record["cost_usd"] else []
    if landing := record["landing"]:
        facts.append(summaries.outcome(tasks.SUCCEEDED, landing, must_land=True))
    reasons = filter(None, (record["reason"], record["landing_reason"]))
    head = f"{output.bold(record['name'])}: {', '.join(facts)}"
    return "\n".join([head, *(f"  {log.printable(reason)}" for reason in reasons)])
