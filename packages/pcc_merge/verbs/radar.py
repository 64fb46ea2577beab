import time
from collections.abc import Iterator

import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.system import log
from pcc_merge.radar import conflicts, last_run
from pcc_merge.radar.conflicts import Hit


@verb
@click.option("--hunks", is_flag=True, help="Show the base and both sides of each conflict.")
@click.option("--cached", is_flag=True, help="Print what the last run found, without looking.")
@click.option("--when", is_flag=True, help="Print only when the last run was.")
@click.option("--watch", is_flag=True, help="Keep looking, and print each conflict as it appears.")
@click.option("--interval", type=cli.DURATION, default="5", help="The pause for --watch (5 s).")
def radar(
    caller: Caller, hunks: bool, cached: bool, when: bool, watch: bool, interval: float
) -> Answer:
    """Find conflicts between all live and parked checkouts.

    Each is merged with its target and with its peers, uncommitted work included. Both sides of a
    new conflict are told. Exits 1 if there is one.

    Example: pcc-merge radar --hunks
    """
    if watch and (cached or when):
        other = "--cached" if cached else "--when"
        raise UsageError(f"--watch and {other} exclude each other. Give one.")
    if when:
        return Answer(last_run.records(caller), empty="The radar has not looked yet.")
    found = _follow(caller, interval) if watch else _look(caller, cached=cached)
    records = (conflicts.record(caller.repo, hit, hunks=hunks) for hit in found)
    is_table = cli.for_person() and not (watch or hunks)
    return Answer(
        conflicts.rows(list(found)) if is_table else records,
        yes=watch or not found,
        empty="The last run found no conflicts." if cached else "No conflicts.",
        view=conflicts.with_hunks if hunks else "stream" if watch else "table",
    )


def _look(caller: Caller, *, cached: bool = False) -> list[Hit]:
    if cached:
        return last_run.recall(caller)
    from pcc_merge.radar import sweep

    return sweep.run(caller)


def _follow(caller: Caller, interval: float) -> Iterator[Hit]:
    shown: dict[tuple[str, ...], Hit] = {}
    if cli.for_person():
        log.say("watching for conflicts. Press Ctrl-C to stop.")
    while True:
        now = {hit.key: hit for hit in _look(caller)}
        for hit in (shown[key] for key in shown.keys() - now.keys()):
            log.say(f"{' and '.join(hit.between)} no longer conflict in {hit.path}.")
        yield from (hit for key, hit in now.items() if key not in shown)
        shown = now
        time.sleep(max(interval, 0.1))
