"""What several verbs take alike."""

import time
from collections.abc import Callable, Iterable, Iterator

import click

from pcc_common import cli, inputs
from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError, explain
from pcc_common.output import Record
from pcc_common.system import log
from pcc_review import delivery, reviews, texts

ids = click.argument("ids", metavar="ID...", nargs=-1, required=True)
box_filter = click.option("--box", metavar="BOX", help="Only reviews of this box.")
label_filter = click.option(
    "--label", multiple=True, metavar="KEY=VALUE", help="Only reviews with this label."
)


def labels(pairs: Iterable[str]) -> dict[str, str]:
    found = {}
    for pair in pairs:
        key, equals, value = texts.checked(pair, "a label", 1000).partition("=")
        if not key or not equals:
            raise UsageError(f"{pair!r} is not a label. Write KEY=VALUE.")
        found[key] = value
    return found


def review_ids(caller: Caller, given: Iterable[str]) -> Iterator[str]:
    """Yield the ids of the reviews that GIVEN names.

    A review's link serves as its id, and so does the name of the session or task that asked.
    """
    for item in inputs.expand(given, "id", types=["review", "report"]):
        word = item.value.strip().rpartition("/reviews/")[2]
        yield (caller.in_repository and _asked_by(caller, word)) or word


def _asked_by(caller: Caller, name: str) -> str | None:
    """Return the id of the open review that NAME asked for, else of its latest."""
    theirs = "repo = ?1 AND ?2 IN (session, task) AND expires_at > ?3"
    found = reviews.select(reviews.open_store(caller), theirs, caller.repo.key, name, time.time())
    waiting = [review.id for review in found if review.state == reviews.OPEN]
    if len(waiting) > 1:
        raise UsageError(f"{name} has several open reviews: {log.listed(waiting)}. Give one id.")
    return waiting[0] if waiting else found[-1].id if found else None


def only_looks(review: reviews.Review) -> bool:
    """Whether this reading leaves the report unread.

    A person who reads it at a terminal has not brought it to the agent.
    """
    return cli.for_person() and not delivery.is_own_agent(review)


def each(
    caller: Caller, given: Iterable[str], act: Callable[[str], Record]
) -> Iterator[Record | PccError]:
    """Apply ACT to each named review. One that fails does not hold up the rest."""
    for review_id in review_ids(caller, given):
        try:
            yield act(review_id)
        except Exception as error:
            yield explain(error)
