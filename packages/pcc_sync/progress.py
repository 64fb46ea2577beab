"""A progress bar on stderr, when that is a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from pcc_common import output

_WORTH_A_BAR = 1 << 20


@contextmanager
def bar(verb: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show a progress bar, and yield a function to call with each number of bytes done."""
    if total < _WORTH_A_BAR or not sys.stderr.isatty():
        yield lambda done: None
        return
    label = f"{verb} {output.cell('bytes', total)}"
    step = total // 200
    with click.progressbar(length=total, label=label, file=sys.stderr, update_min_steps=step) as it:
        yield it.update
        it.update(step)
