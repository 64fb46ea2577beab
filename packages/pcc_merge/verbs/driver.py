import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_merge import git_driver


@verb
def install(caller: Caller) -> Answer:
    """Have git itself use the resolver in this repository and its worktrees.

    Example: pcc-merge driver install
    """
    git_driver.install(caller.repo)
    return _state(caller, installed=True)


@verb
def remove(caller: Caller) -> Answer:
    """Go back to git's own merge.

    Example: pcc-merge driver remove
    """
    git_driver.remove(caller.repo)
    return _state(caller, installed=False)


def _state(caller: Caller, *, installed: bool) -> Answer:
    record = {"type": "merge_driver", "repo": caller.repo.root, "installed": installed}
    return Answer([record], view="sheet")


driver = click.Group(
    "driver",
    [install, remove],
    help="Use the resolver as git's merge driver.\n\nExample: pcc-merge driver install",
)
