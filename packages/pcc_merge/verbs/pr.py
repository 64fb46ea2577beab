from collections.abc import Iterator

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_merge.pulls import links, opening


@verb
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option("--target", metavar="BRANCH", help="The base; by default the workspace's target.")
@click.option("--title", metavar="TEXT", help="By default the first commit's subject.")
@click.option("--body", metavar="TEXT", help="By default from the commit messages.")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@click.option("--accept", is_flag=True, help="Also work from a task that failed or was flagged.")
@zero_option
def pr(
    caller: Caller,
    names: tuple[str, ...],
    target: str | None,
    title: str | None,
    body: str | None,
    draft: bool,
    accept: bool,
    zero: bool,
) -> Answer:
    """Push workspaces and open a pull request for each, through gh.

    NAME is a workspace or a branch; by default the current one. `-` reads names, or the records of
    tasks, of which it takes those that succeeded. An open pull request is only pushed to.

    Example: pcc-task run --task 'Add login' --task 'Add search' | pcc-merge pr --draft -
    """
    if title is not None and not title.strip():
        raise UsageError("--title is empty. Give some text, or leave it out.")
    options = opening.Options(target, title, body, draft, accept)

    def opened() -> Iterator[Record | PccError]:
        siblings = links.Links()
        try:
            for item in inputs.expand(names, "name", zero=zero) if names else [None]:
                if item and (reason := _passed_over(item.record or {}, accept)):
                    log.say(f"no pull request for {item.value}: {reason}.")
                    continue
                try:
                    there = caller.at(item.repo) if item else caller
                    work = opening.work_named(there, item.value if item else None, options)
                    pull, record = opening.publish(there, work, options)
                except PccError as error:
                    yield error
                    continue
                siblings.add(there, pull)
                yield record
        finally:
            siblings.write()

    return Answer(opened())


def _passed_over(record: Record, accept: bool) -> str | None:
    if record.get("type") != "task":
        return None
    if not record.get("branch"):
        return "it changed nothing"
    if record.get("status") != "succeeded" and not accept:
        return f"its status is {record.get('status')}"
    return None
