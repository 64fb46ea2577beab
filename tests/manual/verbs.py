"""Each command as its own help describes it."""

import importlib
import inspect
import tomllib
from typing import NamedTuple

import click

from pcc_board.__main__ import pcc_board
from pcc_common import cli
from pcc_common.terminal import guidance
from pcc_front.routing.command import Front
from pcc_front.routing.routes import ROUTES
from support import world

COMMON_FLAGS = {"-C", "--repo", "--json", "--table", "--field"}

OTHER_NAMES = {"parallel-cc": "pcc"}


class Help(NamedTuple):
    usage: str
    paragraphs: list[str]
    flags: list[tuple[str, str]]
    examples: list[str]


def tools():
    """Each installed program once, by its main name."""
    scripts = tomllib.loads((world.ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    for name, entry in scripts.items():
        module = importlib.import_module(entry.partition(":")[0])
        if name in OTHER_NAMES:
            continue
        frame = Front if name == "pcc" else cli.Tool
        own = frame(name, module.__package__, module.__doc__) if name != "pcc-board" else pcc_board
        yield name, own


def leaves(words, command):
    """What can be run under COMMAND, by the words that run it."""
    if not isinstance(command, click.Group):
        yield words, command
        return
    context = click.Context(command)
    for name in command.list_commands(context):
        yield from leaves(f"{words} {name}", command.get_command(context, name))


def commands():
    for name, tool in tools():
        yield from leaves(name, tool)


def described(words, command):
    context = click.Context(command)
    arguments = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    prose, _, examples = inspect.cleandoc(command.help).partition("\n\nExample")
    paragraphs = prose.replace("\b\n", "").split("\n\n")
    own = (
        p for p in command.params if isinstance(p, click.Option) and COMMON_FLAGS.isdisjoint(p.opts)
    )
    rows = filter(None, (option.get_help_record(context) for option in own))
    flags = [(flag, guidance.without_range(meaning)) for flag, meaning in rows]
    if route := ROUTES.get(words.removeprefix("pcc ")):
        takes = ", and takes its arguments and flags" * route.offers_tools_flags
        paragraphs.append(f"It runs `{route.command}`{takes}.")
        flags += route.flags
    lines = [line.strip() for line in examples.partition(":")[2].strip().splitlines()]
    return Help(" ".join([words, *arguments]), paragraphs, flags, lines)
