from collections.abc import Iterator

import click

from pcc_common import errors, inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb, zero_option
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.system import log
from pcc_merge import workspace_lookup
from pcc_merge.rebasing import follow, switch
from pcc_merge.rebasing.rebase import Outcome, Rebaser
from pcc_merge.results import BLOCKED, CONFLICT


@verb
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every workspace with no live session.")
@click.option("--target", metavar="BRANCH", help="Rebase onto this rather than its own target.")
@click.option("--resolve", is_flag=True, help="Let the resolver settle conflicts.")
@click.option("--dry-run", is_flag=True, help="Only say what would happen.")
@session_option
@zero_option
def rebase(
    caller: Caller,
    names: tuple[str, ...],
    every: bool,
    target: str | None,
    resolve: bool,
    dry_run: bool,
    zero: bool,
) -> Answer:
    """Bring workspaces onto their targets, keeping uncommitted work.

    With no NAMES, this checkout. If a rebase cannot finish, all is as before. Given `merged`
    records on stdin, it rebases the parked workspaces that they affect and tells the live ones.

    Example: pcc-merge-watch poll | pcc-merge rebase --resolve -
    """
    if every and names:
        raise UsageError("give names or --all, not both.")
    rebasers: dict[str, Rebaser] = {}

    def rebaser_at(there: Caller) -> Rebaser:
        if there.repo.key not in rebasers:
            rebasers[there.repo.key] = Rebaser(there, resolve=resolve, dry_run=dry_run)
            if not dry_run:
                switch.recover(there)
        return rebasers[there.repo.key]

    def results() -> Iterator[Record | PccError | int]:
        if not names and not every:
            yield from _report(rebaser_at(caller), _here(rebaser_at(caller), target))
            return
        if every:
            rebaser_at(caller)
        given = [w.id for w in workspace_lookup.parked(caller) if not w.hold] if every else names
        for item in workspace_lookup.items(given, "merged", zero=zero):
            try:
                rebaser = rebaser_at(caller.at(item.repo))
                for outcome in _outcomes(rebaser, item, target):
                    yield from _report(rebaser, outcome)
            except PccError as error:
                yield error

    return Answer(results())


def _here(rebaser: Rebaser, target: str | None) -> Outcome:
    caller = rebaser.caller
    if caller.checkout.path == caller.repo.key:
        raise UsageError("a bare repository has no checkout to rebase. Name a workspace.")
    workspace = workspaces.at(caller.db, caller.repo.key, caller.checkout.path)
    return rebaser.run(rebaser.job(workspace, target))


def _outcomes(
    rebaser: Rebaser, item: inputs.Item, target: str | None
) -> Iterator[Outcome | PccError]:
    if item.record and item.record.get("type") == "merged":
        yield from follow.after(rebaser, follow.Merged.of(item.record))
    elif workspace := workspace_lookup.find(rebaser.caller, item):
        yield rebaser.run(rebaser.job(workspace, target))
    else:
        log.say(f"{item.value} has no work to rebase.")


def _report(rebaser: Rebaser, outcome: Outcome | PccError) -> Iterator[Record | PccError | int]:
    if isinstance(outcome, PccError):
        yield outcome
        return
    yield errors.NO if outcome.status in (CONFLICT, BLOCKED) else errors.YES
    yield outcome.record(rebaser.caller, dry_run=rebaser.dry_run)
