"""What several verbs take alike."""

from collections.abc import Callable, Iterable, Iterator

import click

from pcc_common import inputs
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_review import texts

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


def review_ids(given: Iterable[str]) -> Iterator[str]:
    """A review's link serves as its id."""
    for item in inputs.expand(given, "id", types=["review", "report"]):
        yield item.value.strip().rpartition("/reviews/")[2]


def each(given: Iterable[str], act: Callable[[str], Record]) -> Iterator[Record | PccError]:
    """One that fails does not hold up the rest."""
    for review_id in review_ids(given):
        try:
            yield act(review_id)
        except PccError as error:
            yield error
