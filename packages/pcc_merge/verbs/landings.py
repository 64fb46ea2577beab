from collections.abc import Iterator

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.errors import PccError, UsageError
from pcc_common.inputs import Item
from pcc_common.output import Record
from pcc_common.system import log
from pcc_merge import workspace_lookup
from pcc_merge.landing import attempts, progress, pull_news, verdicts


@verb
@click.argument("names", nargs=-1)
@click.option("--standing", is_flag=True, help="Only failures whose workspace has not changed.")
@click.option("--now", is_flag=True, help="What is being tested or waits, and failing targets.")
@click.option("--guesses", is_flag=True, help="Show what the resolver settled on a guess.")
@zero_option
def landings(
    caller: Caller, names: tuple[str, ...], standing: bool, now: bool, guesses: bool, zero: bool
) -> Answer:
    """List every attempt to land, or those of NAMES, oldest first.

    A failure stands until its workspace changes or lands. --now shows the queue in place of the
    attempts, or beside them with --standing.

    Example: pcc-merge landings --standing
    """
    if guesses and now:
        raise UsageError("--guesses and --now exclude each other. Give one.")

    def listed(there: Caller) -> list[Record]:
        pull_news.take_in(there)
        found = attempts.standing(there) if standing else [] if now else attempts.stored(there)
        records = [o.record(there.repo, dry_run=False) for o in found if o.guesses or not guesses]
        return records + (progress.records(there) + verdicts.failing_targets(there) if now else [])

    def of_names() -> Iterator[Record | PccError]:
        wanted: dict[str, tuple[Caller, set[str | None]]] = {}
        for item in workspace_lookup.items(names, zero=zero):
            try:
                there = caller.at(item.repo)
                wanted.setdefault(there.repo.key, (there, {None}))[1].update(_ids(there, item))
            except PccError as error:
                yield error
        for there, ids in wanted.values():
            yield from (record for record in listed(there) if record.get("workspace_id") in ids)

    return Answer(
        of_names() if names else listed(caller),
        empty="Nothing is being landed." if now else "No such landing is on record.",
        view=_guesses_for_person if guesses else "table",
    )


def _ids(caller: Caller, item: Item) -> list[str | None]:
    """Return the id of the workspace that ITEM means, even if only its attempts are left."""
    try:
        workspace = workspace_lookup.find(caller, item)
    except UsageError:
        past = [o for o in attempts.stored(caller) if item.value in (o.name, o.workspace_id)]
        if not past:
            raise
        return [outcome.workspace_id for outcome in past]
    return [workspace.id] if workspace else []


def _guesses_for_person(record: Record) -> str:
    lines = []
    for guess in record["guesses"]:
        lines.append(f"{record['name']} ({record['status']}): {guess['path']}:{guess['line']}")
        lines += [f"  | {line.expandtabs(4)}" for line in (guess["preview"] or "").splitlines()]
    return "\n".join(map(log.printable, lines))
