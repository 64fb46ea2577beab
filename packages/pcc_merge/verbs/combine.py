import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import Refused
from pcc_merge import workspace_lookup
from pcc_merge.landing import attempts
from pcc_merge.rebasing.combine import combination


@verb
@click.argument("name")
def combine(caller: Caller, name: str) -> Answer:
    """Make a commit of a workspace's work on its newest target, conflicts and all.

    What the resolver cannot settle is left between markers. No branch and no file changes.

    Example: git show $(pcc-merge combine auth --field commit)
    """
    workspace = workspace_lookup.named(caller, name)
    last = attempts.latest(caller, workspace)
    try:
        found = combination(caller, workspace, on_remote=bool(last and last.via))
        return Answer([found], view="sheet")
    except Refused as refusal:
        raise Refused(f"cannot combine {workspace.name}: {refusal}") from None
