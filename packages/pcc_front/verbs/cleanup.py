import importlib.util
import os
import sys
from collections.abc import Iterator

import click

from pcc_common import log
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_front.routes import sibling

# Tasks before boxes: a task's record is what says that its box still holds work.
_OTHERS = ("claim", "merge_watch", "merge", "task", "sandbox", "sync")


@verb
@click.argument("names", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
@click.option("--purge", is_flag=True, help="Also let saved work that never landed expire.")
@zero_option
def cleanup(
    caller: Caller, names: tuple[str, ...], dry_run: bool, purge: bool, zero: bool
) -> Answer:
    """End dead sessions, and reclaim empty and merged workspaces.

    Without NAMES, every tool also drops what is past its retention.

    Example: parallel-cc cleanup --dry-run
    """
    common = ["--dry-run"] * dry_run
    stdin = sys.stdin.buffer.read() if "-" in names else b""

    def records() -> Iterator[Record | PccError | int]:
        calls = {"session": [*common, *["--purge"] * purge, *["-z"] * zero, "--", *names]}
        calls |= {tool: common for tool in _OTHERS if not names and _has_cleanup(tool)}
        for tool, flags in calls.items():
            reply = sibling(tool).ask("cleanup", *flags, directory=caller.directory, stdin=stdin)
            for note in reply.notes:
                log.line(note)
            yield from reply.records
            if reply.error and (tool == "session" or reply.error.code != "no_repository"):
                yield reply.error
                if reply.error.code in ("store", "config"):
                    return
            elif not reply.error:
                yield reply.status

    return Answer(records(), empty="There is nothing to clean up.")


def _has_cleanup(tool: str) -> bool:
    spec = importlib.util.find_spec(f"pcc_{tool}")
    folders = (spec and spec.submodule_search_locations) or []
    return any(os.path.exists(os.path.join(folder, "verbs", "cleanup.py")) for folder in folders)
