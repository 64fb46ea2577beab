import select
import sys
from collections.abc import Callable
from typing import Any

import click

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.cli import Answer, NameNeeded, session_option, verb, zero_option
from pcc_common.errors import UsageError
from pcc_common.settings import Setting
from pcc_common.settings.shared import VIA_DIRECT, VIA_PR
from pcc_common.system import log
from pcc_merge.landing import display, undo
from pcc_merge.landing.command import NO_TEST, Command, take_over_process, with_route
from pcc_merge.landing.lock import landing_lock
from pcc_merge.landing.outcomes import Options
from pcc_merge.settings import JOBS, RETRIES, TEST


def _like(setting: Setting[int]) -> Callable[[click.Context, click.Parameter, Any], int | None]:
    """Return a callback that holds a flag to the limits of its SETTING."""

    def parse(_: click.Context, flag: click.Parameter, value: Any) -> int | None:
        try:
            return None if value is None else setting.parse(value)
        except ValueError as error:
            raise UsageError(f"{flag.opts[0]} {error}, not {value[:40]!r}.") from None

    return parse


@verb
@click.argument("names", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every workspace with work and no live session.")
@click.option("--idle", is_flag=True, help="Those, and idle agents' with everything committed.")
@click.option("--test", metavar="CMD", help="The shell command that must pass (or set land.test).")
@click.option("--no-test", is_flag=True, help="Land without testing.")
@click.option("--batch/--no-batch", default=None, help="Test what waits together (land.batch).")
@click.option("--jobs", metavar="K", callback=_like(JOBS), help="Test K at once (land.jobs).")
@click.option(
    "--retries", metavar="N", callback=_like(RETRIES), help="Rerun failed tests (land.retries)."
)
@click.option("--box", metavar="PROVIDER", help="Test in boxes of this provider (land.box).")
@click.option("--commit", metavar="MESSAGE", help="First commit the workspace's uncommitted work.")
@click.option("--accept", is_flag=True, help="Land despite findings, or a task's failure or flags.")
@click.option("--carry", is_flag=True, help="Also land the unlanded commits that it was based on.")
@click.option("--at", metavar="COMMIT", multiple=True, help="Land only this; one for each name.")
@click.option("--squash", is_flag=True, help="Land one commit for each workspace.")
@click.option("--push", is_flag=True, help="Fetch first, and land only what the remote takes.")
@click.option(
    "--via", type=click.Choice([VIA_DIRECT, VIA_PR]), help="pr: by pull request (land.via)."
)
@click.option("--dry-run", is_flag=True, help="Rebase and test, but move nothing.")
@click.option("--undo", "take_back", is_flag=True, help="Take back the last landing.")
@session_option
@zero_option
def land(
    caller: Caller, names: tuple[str, ...], every: bool, take_back: bool, zero: bool, **flags: Any
) -> Answer:
    """Land workspaces on their targets, one by one or in batches.

    Each is rebased, resolved and tested together with what landed before it, and only then does
    the target move. With --via pr each is pushed instead, and the forge is asked to merge its pull
    request. One failure does not stop the others. Exits 1 if any failed.
    A name may also be a branch or a worktree that pcc did not make, which stays.

    Example: pcc-task run --task 'Add login' | pcc-merge land --test 'just test' -
    """
    options = Options(**flags)
    _check_usage(options, names, every or options.idle, take_back)
    take_over_process(caller)
    if take_back:
        with landing_lock(caller, recover=not options.dry_run):
            outcome = undo.last(caller, dry_run=options.dry_run)
        record = outcome.record(caller.repo, dry_run=options.dry_run)
        status = errors.FAILED if outcome.code == undo.NOT_RESTORED else errors.YES
        return Answer([record, status], view=display.for_person)
    with_route(caller, options)  # Now, as the first record on stdin may be an hour away.
    if "-" in names and caller.in_repository and not (options.test or options.no_test):
        _warn_if_untested(caller)
    return Answer(Command(caller, names, options).results(zero=zero), view=display.for_person)


def _check_usage(options: Options, names: tuple[str, ...], every: bool, take_back: bool) -> None:
    if (given := bool(names) + every + take_back) != 1:
        raise (UsageError if given else NameNeeded)(
            "give names, `-`, --all or --undo: one of them."
        )
    if take_back and options._replace(dry_run=False, no_test=False) != Options():
        raise UsageError("--undo takes no other flag but --dry-run.")
    if options.test is not None and options.no_test:
        raise UsageError("--test and --no-test exclude each other. Give one.")
    if options.at and (len(names) != len(options.at) or "-" in names):
        raise UsageError("--at is about one workspace. Give it once for each name, in their order.")
    if not all(map(str.strip, options.at)):
        raise UsageError("--at is empty. Give it a commit.")
    for flag in ("test", "commit", "box"):
        if (value := getattr(options, flag)) is not None and not value.strip():
            raise UsageError(f"--{flag} is empty. Give it some text.")


def _warn_if_untested(caller: Caller) -> None:
    """Warn now, as the first record may be an hour away. It may be of another repository."""
    if not caller.config.get(TEST) and not select.select([sys.stdin], [], [], 0.5)[0]:
        log.say(f"nothing of this repository will land: {NO_TEST}")
