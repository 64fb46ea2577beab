"""A verb's NAME argument: it is found from outside its repository, and asked for if left out."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.vcs import repos

T = TypeVar("T")

_TOOLS_OF_WORK = ("pcc", "parallel-cc", "pcc-session", "pcc-merge", "pcc-task")
"""Where a NAME is a workspace's or a session's. Other tools name boxes, branches and keys."""
_VERBS_OF_NEW_NAMES = ("create", "new")


class NameNeeded(UsageError):
    """Raised by a verb that was not told which work to act on. A terminal gets the picker."""


def make_optional_on_a_terminal(context: click.Context) -> None:
    """Let click accept a missing name where `call` can ask for it."""
    required = [parameter for parameter in context.command.params if parameter.required]
    # A task may have no workspace, and then the picker would not offer it.
    is_of_tasks = context.find_root().command.name == "pcc-task"
    if required == [_name_argument(context)] and not is_of_tasks and _can_ask():
        required[0].required = False
        context.meta["name_is_required"] = True


def call(function: Callable[..., T], caller: Caller, own: dict[str, Any]) -> T:
    """Call a verb in the repository that has its names, and ask for names that it lacks."""
    context = click.get_current_context()
    if not (argument := _name_argument(context)):
        return function(caller, **own)
    key, many = str(argument.name), argument.nargs < 0
    if own[key]:
        if _is_outside_repositories(caller):
            from pcc_common.naming import lookup

            # A caller keeps what it has worked out, so another one opens the store.
            if repo := lookup.repository_of(Caller("/").db, own[key] if many else [own[key]]):
                _enter(caller, repo)
        return function(caller, **own)
    try:
        if context.meta.get("name_is_required"):
            raise NameNeeded(f"name the work. See `{context.command_path} --help`.")
        return function(caller, **own)
    except NameNeeded:
        from pcc_common.naming import picker

        if not _can_ask() or not (chosen := picker.pick(caller, str(context.info_name), many=many)):
            raise
    if not caller.in_repository:
        _enter(caller, chosen[0])
    return function(caller, **own | {key: tuple(chosen[1]) if many else chosen[1][0]})


def _name_argument(context: click.Context) -> click.Parameter | None:
    """Return the verb's argument that names workspaces or sessions, if it has one."""
    if context.find_root().command.name not in _TOOLS_OF_WORK:
        return None
    arguments = (p for p in context.command.params if isinstance(p, click.Argument))
    named = (p for p in arguments if p.name in ("name", "names") and "FILE" not in str(p.metavar))
    return None if context.command.name in _VERBS_OF_NEW_NAMES else next(named, None)


def _can_ask() -> bool:
    return os.isatty(0) and os.isatty(2)


def _is_outside_repositories(caller: Caller) -> bool:
    try:
        return not caller.in_repository
    except UsageError:  # Our folder is gone. The verb says so, or finds its own way.
        return False


def _enter(caller: Caller, repo: repos.Repo) -> None:
    """Make CALLER act in REPO from outside it. Relative paths still start where they did."""
    caller.checkout, caller.in_repository = repos.require(repo.root), True
