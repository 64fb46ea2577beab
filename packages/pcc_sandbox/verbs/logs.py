import re
import time
from datetime import datetime

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.output import Record
from pcc_common.system import clock, log, wording
from pcc_sandbox import arguments, records
from pcc_sandbox.commands import following
from pcc_sandbox.state import boxes, steps


@verb
@click.option("-f", "--follow", is_flag=True, help="Go on until the box, or --step, ends.")
@click.option("--step", type=arguments.NUMBER, metavar="N", help="Only this step.")
@click.option("--since", metavar="TIME", help="A duration back from now, or an RFC 3339 time.")
@click.option("--grep", metavar="REGEX", help="Only lines that match.")
@click.option(
    "-n",
    "--limit",
    "--lines",
    "limit",
    type=arguments.NUMBER,
    metavar="N",
    help="The last N; or the next N.",
)
@click.option("--cursor", type=arguments.NUMBER, metavar="C", help="Only lines after this one.")
@arguments.one_box
def logs(
    caller: Caller,
    follow: bool,
    step: int | None,
    since: str | None,
    grep: str | None,
    limit: int | None,
    cursor: int | None,
    name: str,
) -> Answer:
    """Show what the steps of BOX printed, also after it has ended.

    Example: pcc-sandbox logs web --grep 'error|warning' --since 10m
    """
    query = following.Query(step, _moment(since), _pattern(grep), limit, cursor)
    db = boxes.open_store(caller)
    box = boxes.named(db, name)
    if step is not None:
        steps.numbered(db, box, step)
    lines = following.lines(db, box, query, follow=follow)
    return Answer((records.log(box, line) for line in lines), empty="No output.", view=_as_text)


def _as_text(record: Record) -> str:
    plain = wording.without_escapes(record["text"]).rstrip("\r").rpartition("\r")[2]
    return f"{record['step']} | {log.printable(plain.expandtabs())}"


def _moment(since: str | None) -> float:
    if since is None:
        return 0
    try:
        return time.time() - clock.parse_duration(since)
    except UsageError:
        pass
    try:
        return datetime.fromisoformat(since).timestamp()
    except ValueError:
        raise UsageError(f"{since!r} is not a time. Write 10m or 2030-01-31T09:00:00Z.") from None


def _pattern(grep: str | None) -> re.Pattern[str] | None:
    try:
        return None if grep is None else re.compile(grep)
    except (re.error, OverflowError) as error:
        raise UsageError(f"--grep is not a regular expression: {error}. Escape with \\.") from None
