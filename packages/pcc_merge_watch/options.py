"""What several verbs take, and how they go through a list of branches."""

from collections.abc import Callable, Iterable, Iterator

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.errors import PccError, explain
from pcc_common.output import Record

target = click.option(
    "--target", metavar="BRANCH", help="By default the workspace's, else the default branch."
)
everywhere = click.option(
    "--all",
    "--everywhere",
    "everywhere",
    is_flag=True,
    help="Every known repository; implied outside one.",
)
offline = click.option("--offline", is_flag=True, help="Neither fetch nor ask gh.")


def for_each_branch(
    caller: Caller,
    names: Iterable[str],
    chosen_target: str | None,
    zero: bool,
    act: Callable[[Caller, str, str | None], Iterable[Record | int]],
) -> Iterator[Record | PccError | int]:
    """Apply ACT to each named branch.

    A piped record brings its repository and its target. One bad name does not stop the rest.
    """
    for item in inputs.expand(names, "branch", zero=zero):
        piped = (item.record or {}).get("target")
        try:
            its_target = chosen_target or (piped if isinstance(piped, str) else None)
            yield from act(caller.at(item.repo), item.value, its_target)
        except Exception as error:
            yield explain(error)
