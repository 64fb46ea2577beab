import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_merge.radar import conflicts, preview


@verb
@click.argument("branch", required=False)
@click.option("--target", metavar="BRANCH", help="Merge with this rather than its own target.")
@click.option("--hunks", is_flag=True, help="Show the base and both sides of each conflict.")
def check(caller: Caller, branch: str | None, target: str | None, hunks: bool) -> Answer:
    """Preview the conflicts of BRANCH with its target.

    BRANCH may be a workspace or any revision. Without it, this checkout is taken as it is,
    uncommitted work included. Nothing is changed. Exits 1 if there is a conflict.

    Example: pcc-merge check auth --target main
    """
    found = preview.conflicts_of(caller, branch, target)
    return Answer(
        [conflicts.record(caller.repo, hit, hunks=hunks) for hit in found],
        yes=not found,
        empty="No conflicts.",
        view=conflicts.with_hunks if hunks else "table",
    )
