"""Flags that several verbs share."""

from collections.abc import Callable
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., object])

name = click.option("--name", help="Its name, and its branch's. One is made up otherwise.")
base = click.option("--base", metavar="REF", help="Start a workspace from REF instead of HEAD.")
target = click.option(
    "--target", metavar="BRANCH", help="The branch that a workspace will land on."
)
branch = click.option("--branch", metavar="BRANCH", help="Continue BRANCH, local or remote.")
pr = click.option("--pr", metavar="N", help="Continue the branch of pull request N.")
_worktree = click.option(
    "--worktree", is_flag=True, help="A workspace even if this checkout is free."
)
_here = click.option("--here", is_flag=True, help="Share this checkout, even if it is occupied.")


def placement(function: F) -> F:
    """The fields of `placement.Request`."""
    return name(_worktree(_here(base(target(branch(pr(function)))))))
