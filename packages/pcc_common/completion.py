"""`TOOL __complete WORD… PARTIAL`: what the shells ask on TAB, so that they cannot go stale.

Each answer is a line: the word, a tab, and what it means. With none, the shell offers files.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.naming import lookup
from pcc_common.vcs import git

Offer = tuple[str, str]

_NAMES = {"name", "names", "session_name", "to", "task", "tasks", "task_id"}
_BRANCHES = {"branch", "branches", "base", "target", "onto"}


def answer(command: click.Command, words: Sequence[str]) -> None:
    *before, partial = words or [""]
    with suppress(PccError):
        for word, meaning in dict(_offers(command, before, partial)).items():
            if word.startswith(partial):
                output.write(f"{word}\t{meaning}")


def _offers(command: click.Command, before: list[str], partial: str) -> Iterator[Offer]:
    context = click.Context(command, help_option_names=["--help"])
    awaited: click.Parameter | None = None
    directory, position = None, 0
    for word in before:
        if awaited:
            directory, awaited = word if awaited.name == "repo_dir" else directory, None
        elif word == "--":
            return
        elif word.startswith("-") and word != "-":
            awaited = next((o for o in _options(context) if word in o.opts and not o.is_flag), None)
        elif isinstance(context.command, click.Group):
            if not (inner := context.command.get_command(context, word)):
                return
            context = click.Context(inner, context)
        else:
            position += 1

    if awaited:
        yield from _values(context, awaited, partial, Caller(directory))
    elif partial.startswith("-"):
        for option in _options(context):
            yield from ((flag, option.help or "") for flag in option.opts + option.secondary_opts)
    elif isinstance(context.command, click.Group):
        verbs = context.command.shell_complete(context, partial)
        yield from ((item.value, item.help or "") for item in verbs)
    else:
        arguments = [p for p in context.command.params if isinstance(p, click.Argument)]
        for index, argument in enumerate(arguments):
            if index == position or (index < position and argument.nargs < 0):
                yield from _values(context, argument, partial, Caller(directory))


def _options(context: click.Context) -> list[click.Option]:
    parameters = context.command.get_params(context)
    return [p for p in parameters if isinstance(p, click.Option) and not p.hidden]


def _values(
    context: click.Context, parameter: click.Parameter, partial: str, caller: Caller
) -> Iterator[Offer]:
    if own := parameter.shell_complete(context, partial):
        yield from ((item.value, item.help or "") for item in own if item.type == "plain")
    elif context.find_root().command.name == "pcc-sandbox":
        return  # Its names are those of boxes.
    elif parameter.name in _BRANCHES:
        listed = git.text(caller.checkout.path, "branch", "--format=%(refname:lstrip=2)")
        yield from ((name, "branch") for name in listed.splitlines() if not name.startswith("("))
    elif parameter.name in _NAMES and not {"--name", "--task"} & set(parameter.opts):
        listing = lookup.ended_work if context.command.name == "restore" else lookup.open_work
        for work in listing(caller.db):
            if not caller.in_repository or work.repo == caller.repo.key:
                yield work.name, work.state
