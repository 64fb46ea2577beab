import click

from pcc_common import log, output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_session import differences, recovery

_COLOURS = {"+": "32", "-": "31", "@": "36", "d": "1"}


@verb
@click.argument("name")
@click.option("--stat", is_flag=True, help="Only how much each file changed.")
def diff(caller: Caller, name: str, stat: bool) -> Answer:
    """Show all of NAME's work against its target: commits, and what is not committed yet.

    Examples:
      pcc-session diff auth
      pcc-session diff auth --field patch | git apply
    """
    recovery.recover(caller)
    about = {"type": "file_diff", "repo": caller.repo.root, "name": name}
    found = [about | file._asdict() for file in differences.of(caller, name)]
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
