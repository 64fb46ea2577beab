import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_session import options, records
from pcc_session.launch import placement
from pcc_session.recovery import interrupted
from pcc_session.registry import names, registration
from pcc_session.workspace import creation, provisioning


@verb
@click.argument("given", metavar="[NAME]", required=False)
@options.name
@click.option("--like", metavar="TEXT", help="Make a free name from TEXT.")
@options.base
@options.target
@options.branch
@options.pr
@click.option("--no-setup", is_flag=True, help="Skip the worktree template.")
@click.option("--scratch", is_flag=True, hidden=True)  # Only `land` may take that name.
@click.option("--found", hidden=True)  # A worktree or a branch that `land` was given.
def create(
    caller: Caller,
    given: str | None,
    name: str | None,
    like: str | None,
    base: str | None,
    target: str | None,
    branch: str | None,
    pr: str | None,
    no_setup: bool,
    scratch: bool,
    found: str | None,
) -> Answer:
    """Make a workspace with no session. Clean-up leaves it alone until it is named.

    Example: cd "$(pcc-session create auth --field path)"
    """
    wanted = [word for word in (given, name) if word is not None]
    if len(wanted) + (like is not None) > 1:
        raise UsageError("give one of NAME, --name and --like.")
    if wanted and not scratch:
        names.check(wanted[0])
    interrupted.recover(caller)
    registration.end_dead(caller.db, caller.repo.key)
    if found is not None:
        from pcc_session.workspace import adoption

        return Answer([records.workspace(caller.db, adoption.for_landing(caller, found))])
    wish = creation.Wish(
        next(iter(wanted), None), base, target, like, kept=True, set_up=not no_setup
    )
    wish = creation.continuing(caller, wish, branch, pr)
    with provisioning.making(caller, wish) as (workspace, failure):
        record = records.workspace(caller.db, workspace)
    placement.refill_spares(caller)
    return Answer([record, failure] if failure else [record], view="sheet")
