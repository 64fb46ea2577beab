"""The flags that the verbs share."""

import os
from collections.abc import Sequence

import click

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_sync.local.patterns import Patterns
from pcc_sync.local.selection import Rules

via = click.option("--via", metavar="CMD", help="Runs one shell string on the far side, like ssh.")
include = click.option(
    "--include", metavar="PATTERN", multiple=True, help="Take these even if ignored or withheld."
)
exclude = click.option("--exclude", metavar="PATTERN", multiple=True, help="Leave these out.")
dry_run = click.option("--dry-run", is_flag=True, help="Say what would happen, and change nothing.")
verbose = click.option("-v", "--verbose", is_flag=True, help="Name each file that travelled.")


def rules(include: Sequence[str], exclude: Sequence[str]) -> Rules:
    return Rules(Patterns(include, "--include"), Patterns(exclude, "--exclude"))


def given(path: str) -> str:
    """Refuse an empty PATH: an unset shell variable must not come to mean the current directory."""
    if not path:
        raise UsageError("a path is empty. Write . for the current directory.")
    return path


def local_path(caller: Caller, path: str) -> str:
    return os.path.join(caller.directory, os.path.expanduser(given(path)))
