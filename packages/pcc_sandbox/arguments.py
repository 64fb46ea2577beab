"""What several verbs take alike."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from pcc_common import cli, inputs
from pcc_common.errors import PccError, UsageError, explain
from pcc_common.output import Record
from pcc_common.state.store import Store
from pcc_sandbox import choice, providers, records
from pcc_sandbox.state import boxes
from pcc_sandbox.state.boxes import Box

NUMBER = click.IntRange(0, 2**62)
one_box = click.argument("name", metavar="BOX")
many_boxes = click.argument("names", metavar="BOX...", nargs=-1, required=True)


def needs(function: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options from which a `choice.Needs` is made."""
    for option in (
        click.option("--edge", is_flag=True, help="It must run at the edge."),
        click.option(
            "--compliance",
            metavar="[STANDARD]",
            is_flag=False,
            flag_value=choice.ANY_STANDARD,
            help="The provider must meet this, or any, standard.",
        ),
        click.option("--gpu", is_flag=True, help="It must have a GPU."),
        click.option("--duration", type=cli.DURATION, help="How long the work is likely to take."),
        click.option("--provider", metavar="P", help=f"{', '.join(providers.NAMES)} or auto."),
    ):
        function = option(function)
    return function


def labels(pairs: Iterable[str]) -> dict[str, str]:
    found = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not key or not equals:
            raise UsageError(f"{pair!r} is not a label. Write KEY=VALUE.")
        found[key] = value
    return found


def each(
    db: Store, names: Iterable[str], zero: bool, change: Callable[[Box], Box]
) -> Iterator[Record | PccError]:
    """Apply CHANGE to each box. One that fails does not hold up the rest."""
    for item in inputs.expand(names, "id", types=["box"], zero=zero):
        try:
            yield records.box(change(boxes.named(db, item.value)))
        except Exception as error:
            yield explain(error)
