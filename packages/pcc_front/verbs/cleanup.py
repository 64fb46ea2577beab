import sys
from collections.abc import Iterator
from itertools import chain

import click

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, verb, zero_option
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.system import children, log
from pcc_front.routing.forwarding import sibling

_OTHERS = ("claim", "task", "sandbox", "review")
_SAID_ALREADY = ("no_repository", "store")


@verb
@click.argument("names", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@click.option("--purge", is_flag=True, help="Also delete saved work that never landed, for good.")
@click.option("--older-than", type=DURATION, help="Instead of the setting cleanup.retention.")
@zero_option
def cleanup(
    caller: Caller, names: tuple[str, ...], dry_run: bool, purge: bool, **_: object
) -> Answer:
    """Reclaim what is dead, empty or merged.

    Without NAMES, every other tool also drops what is past its retention.

    Example: pcc cleanup --dry-run
    """
    # Its verb has the same name and flags, so the command line serves as it is.
    if names:
        sibling("session").become(*sys.argv[1:])
    argv = sibling("session").argv(*sys.argv[1:])
    status = children.start(argv, stdin=None, stdout=None, stderr=None).wait()
    others = _of_the_others(caller.directory, ["--dry-run"] if dry_run else [], purge)
    return Answer(chain([status if status >= 0 else errors.FAILED], others))


def _of_the_others(directory: str, flags: list[str], purge: bool) -> Iterator[Record | PccError]:
    for tool in _OTHERS:
        own = ["--purge"] if purge and tool == "task" else []
        reply = sibling(tool).ask("cleanup", *flags, *own, directory=directory)
        for note in reply.notes:
            log.line(note)
        yield from reply.records
        if reply.error and reply.error.code not in _SAID_ALREADY:
            yield reply.error
