import os

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.system import files, log
from pcc_merge import resolver
from pcc_merge.suggesting import records


@verb
@click.argument("base")
@click.argument("ours")
@click.argument("theirs")
@click.option("--path", metavar="P", help="The file's own name, which tells its language.")
@click.option(
    "--marker-size", type=click.IntRange(1, 1000), default=7, metavar="N", help="By default 7."
)
def file(
    caller: Caller, base: str, ours: str, theirs: str, path: str | None, marker_size: int
) -> Answer:
    """Merge three versions of a file by their syntax, and leave the result in OURS. Exit 1 if
    conflicts remain; only those have markers.

    Example: pcc-merge file base.py ours.py theirs.py --path src/app.py
    """
    name = path or ours
    was, mine, other = (_read(caller, version) for version in (base, ours, theirs))
    result = resolver.merge(was, mine, other, name, marker_size=marker_size)
    if result.content != mine:
        files.replace(os.path.join(caller.directory, ours), result.content)
    if settled := sum(conflict.resolved for conflict in result.conflicts):
        log.say(f"{name}: settled {settled} of {len(result.conflicts)} in conflict.")
    found = [records.suggestion(name, conflict) for conflict in result.conflicts]
    return Answer(found, yes=result.resolved, view=records.as_text)


def _read(caller: Caller, name: str) -> bytes:
    path = os.path.join(caller.directory, name)
    content = None if os.path.isdir(path) else files.read(path)
    if content is None:
        raise UsageError(f"{name} is not a file. Give the base, our version and theirs.")
    return content
