import os
from collections.abc import Iterator

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError
from pcc_common.settings.shared import INTERVAL
from pcc_common.vcs import repos
from pcc_merge.pulls import pushes


@verb
@click.option("--all", "everywhere", is_flag=True, help="Every repository that pcc knows.")
@click.option("--cached", is_flag=True, help="Go by the last poll, and make no new one.")
@click.option("--watch", is_flag=True, help="Go on until stopped (mergeWatch.interval).")
def follow(caller: Caller, everywhere: bool, cached: bool, watch: bool) -> Answer:
    """Follow the pull requests that `land --via pr` opened.

    It polls, then reclaims the workspaces of those that were merged. One that conflicts is rebased,
    tested and pushed again. The line of `pcc-merge-watch cron install` runs this too.

    Example: pcc-merge follow --watch
    """
    only = caller.repo.key if caller.in_repository and not everywhere else None
    pause = caller.config.get(INTERVAL)

    def keys() -> list[str]:
        found = {workspace.repo for workspace in pushes.open_workspaces(caller, only)}
        return sorted(filter(os.path.isdir, found))

    nothing = None if cached else "No pull request needs anything."
    if not (watch or keys()):  # As on most of cron's runs.
        return Answer(empty=nothing)
    from pcc_merge.landing import command, display, following

    command.take_over_process(caller)

    def results() -> Iterator[following.Result]:
        while True:
            for key in keys():
                try:
                    yield from following.follow(Caller(repos.known_as(key).root), poll=not cached)
                except PccError as error:
                    yield error
            if not watch or output.reader_has_gone(within=pause):
                return

    return Answer(results(), view=display.for_person, empty=nothing)
