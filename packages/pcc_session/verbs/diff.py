import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, NameNeeded, verb
from pcc_common.output import Record
from pcc_common.state import workspaces
from pcc_common.system import log
from pcc_session.recovery import interrupted
from pcc_session.workspace import diffs, found_work

_COLOURS = {"+": "32", "-": "31", "@": "36", "d": "1"}


@verb
@click.argument("name", required=False)
@click.option("--stat", is_flag=True, help="Only how much each file changed.")
@click.option("--renames", is_flag=True, help="Show a moved file once, with only its edits.")
def diff(caller: Caller, name: str | None, stat: bool, renames: bool) -> Answer:
    """Show all of NAME's work against its target: commits, and what is not committed yet.

    NAME may also be a branch or a worktree that pcc did not make.
    With no NAME, that of this workspace or session.

    Examples:
      pcc-session diff auth
      pcc-session diff auth --field patch | git apply
    """
    if name is None and not caller.in_repository:
        raise NameNeeded("this is no git repository. Name a workspace, or go to one.")
    interrupted.recover(caller)
    if name is None:
        here = workspaces.at(caller.db, caller.repo.key, caller.checkout.path) or caller.session
        if not here and not caller.checkout.is_main:
            here = found_work.named(caller, caller.checkout.path)
        if not here:
            raise NameNeeded("this checkout is no workspace. Name one of `pcc session workspaces`.")
        name = here.name
    about = {"type": "file_diff", "repo": caller.repo.root, "name": name}
    found = [about | file._asdict() for file in diffs.of(caller, name, renames=renames)]
    if stat:
        found = [
            {key: value for key, value in record.items() if key != "patch"} for record in found
        ]
    return Answer(found, empty=f"{name} has no changes.", view="table" if stat else _patch)


def _patch(record: Record) -> str:
    heading, binary, _ = record["patch"].partition("\nGIT binary patch\n")
    lines = (heading + ("\nBinary file" if binary else "")).split("\n")
    shown = [log.printable(line.removesuffix("\r").expandtabs(4)) for line in lines]
    if output.has_colour():
        shown = [f"\x1b[{_COLOURS.get(line[:1], '0')}m{line}\x1b[0m" for line in shown]
    return "\n".join(shown)
