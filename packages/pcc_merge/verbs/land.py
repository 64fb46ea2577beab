import os
import select
import signal
import sys
from collections.abc import Iterator
from typing import Any

import click

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, session_option, verb, zero_option
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.state import sessions
from pcc_common.system import log
from pcc_merge import workspace_lookup
from pcc_merge.landing import outcomes, undo
from pcc_merge.landing.lock import landing_lock
from pcc_merge.landing.outcomes import Options
from pcc_merge.landing.queue import NO_TEST, Queue
from pcc_merge.settings import TEST


@verb
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every workspace with work and no live session.")
@click.option("--test", metavar="CMD", help="The shell command that must pass (or set land.test).")
@click.option("--no-test", is_flag=True, help="Land without testing.")
@click.option("--commit", metavar="MESSAGE", help="First commit the workspace's uncommitted work.")
@click.option("--accept", is_flag=True, help="Land a task that failed or was flagged.")
@click.option("--squash", is_flag=True, help="Land one commit for each workspace.")
@click.option("--push", is_flag=True, help="Fetch first, and push the target after each landing.")
@click.option("--dry-run", is_flag=True, help="Rebase and test, but move nothing.")
@click.option("--undo", "take_back", is_flag=True, help="Take back the last landing.")
@session_option
@zero_option
def land(
    caller: Caller, names: tuple[str, ...], every: bool, take_back: bool, zero: bool, **flags: Any
) -> Answer:
    """Land workspaces on their targets, one by one.

    Each is rebased, resolved and tested together with what landed before it, and only then does
    the target move. One failure does not stop the others. Exits 1 unless all landed.

    Example: pcc-task run --task 'Add login' | pcc-merge land --test 'just test' -
    """
    options = Options(**flags)
    _check_usage(options, bool(names) + every + take_back, take_back)
    # The current directory may be a workspace that is about to be reclaimed.
    if caller.in_repository:
        _ = caller.session
        os.chdir(caller.repo.root)
    # The tests are in a process group of their own, so it is up to us to end them.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    if take_back:
        with landing_lock(caller, recover=not options.dry_run):
            outcome = undo.last(caller, dry_run=options.dry_run)
        record = outcome.record(caller.repo, dry_run=options.dry_run)
        return Answer(
            [record, errors.FAILED if outcome.reason else errors.YES], view=outcomes.for_person
        )
    results = _results(caller, names, options, zero=zero)
    return Answer(results, view=outcomes.for_person)


def _check_usage(options: Options, subjects_given: int, take_back: bool) -> None:
    if subjects_given != 1:
        raise UsageError("give names, `-`, --all or --undo: one of them.")
    if take_back and any(options._replace(dry_run=False, no_test=False)):
        raise UsageError("--undo takes no other flag but --dry-run.")
    if options.test is not None and options.no_test:
        raise UsageError("--test and --no-test exclude each other. Give one.")
    for flag, value in (("--test", options.test), ("--commit", options.commit)):
        if value is not None and not value.strip():
            raise UsageError(f"{flag} is empty. Give it some text.")


def _warn_if_untested(caller: Caller) -> None:
    """The first record may be an hour away. No error yet: it may be of another repository."""
    if not caller.config.get(TEST) and not select.select([sys.stdin], [], [], 0.5)[0]:
        log.say(f"nothing of this repository will land: {NO_TEST}")


def _results(
    caller: Caller, names: tuple[str, ...], options: Options, *, zero: bool
) -> Iterator[Record | PccError | int]:
    """No NAMES means all."""
    queues: dict[str, Queue] = {}

    def queue_at(there: Caller) -> Queue:
        if there.repo.key not in queues:
            queues[there.repo.key] = Queue(there, options)
            queues[there.repo.key].recover()
        return queues[there.repo.key]

    if "-" not in names:
        queue_at(caller)
    elif caller.in_repository and not (options.test or options.no_test):
        _warn_if_untested(caller)
    silent = not names
    given = names or [workspace.id for workspace in workspace_lookup.parked(caller)]
    for item in workspace_lookup.items(given, zero=zero):
        try:
            queue = queue_at(caller.at(item.repo))
            if not (workspace := workspace_lookup.find(queue.caller, item)):
                log.say(f"{item.value} has no work to land.")
                continue
            for result in queue.land(workspace, named=bool(names)):
                silent = False
                if isinstance(result, PccError):
                    yield result
                else:
                    yield errors.YES if result.status == outcomes.LANDED else errors.NO
                    yield result.record(queue.caller.repo, dry_run=options.dry_run)
        except (PccError, OSError) as error:
            silent = False
            yield errors.explain(error)
    if silent and for_person():
        log.line("No parked workspace has work to land.")
    if not names and for_person() and (live := _occupied(caller)):
        log.line(f"Passed over while an agent is there: {log.listed(live)}. Name one to land it.")


def _occupied(caller: Caller) -> list[str]:
    paths = {session.path for session in sessions.live(caller.db, caller.repo.key)}
    return [
        workspace.name
        for workspace in workspace_lookup.with_work(caller)
        if workspace.path in paths
    ]
