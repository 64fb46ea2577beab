"""Usage: PYTHONPATH=tests .venv/bin/python -m promises.surface

Adds what is new in the public surface to released.txt, and writes docs/commands.md from the code.
"""

import inspect
import json
import tempfile
import tomllib
from pathlib import Path

import anyio
import click
import mcp

from pcc_board.__main__ import pcc_board
from pcc_common import cli, settings
from pcc_front.command import Front
from pcc_front.routes import ROUTES
from support import world

RELEASED = Path(__file__).with_name("released.txt")
REFERENCE = world.ROOT / "docs/commands.md"
COMMON_FLAGS = {"-C", "--repo", "--json", "--table", "--field"}


def commands():
    """Each command that can be run, by the words that run it."""
    scripts = tomllib.loads((world.ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    for name, entry in scripts.items():
        frame = Front if name == "parallel-cc" else cli.Tool
        tool = pcc_board if name == "pcc-board" else frame(name, entry.partition(".")[0], None)
        yield from _leaves(name, tool)


def _leaves(words, command):
    if not isinstance(command, click.Group):
        yield words, command
        return
    context = click.Context(command)
    for name in command.list_commands(context):
        yield from _leaves(f"{words} {name}", command.get_command(context, name))


def current():
    """One line for each thing that a program may rely on."""
    lines = {f"setting {key} {setting.variable}" for key, setting in settings.known().items()}
    for words, command in commands():
        lines.add(f"command {words}")
        for option in (p for p in command.params if isinstance(p, click.Option)):
            takes = "" if option.is_flag else " VALUE"
            flags = {*option.opts, *option.secondary_opts} - COMMON_FLAGS
            lines.update(f"command {words} {flag}{takes}" for flag in flags)
    for verb, route in ROUTES.items():
        lines.update(f"command parallel-cc {verb} {flag.split()[0]}" for flag, _ in route.flags)
    for file in (world.ROOT / "schemas").glob("*.json"):
        lines.update(_fields(f"record {file.stem}", json.loads(file.read_text())))
    for tool in anyio.run(_mcp_tools):
        lines.add(f"mcp {tool.name}")
        lines.update(_fields(f"mcp {tool.name} takes", tool.input_schema))
        lines.update(_fields(f"mcp {tool.name} gives", tool.output_schema or {}))
        # A new required argument would turn every old call away, so this line must stay as it is.
        lines.add(
            " ".join(["mcp", tool.name, "needs", *sorted(tool.input_schema.get("required", []))])
        )
    return lines


def _fields(prefix, schema):
    for name, field in schema.get("properties", {}).items():
        yield f"{prefix} {name}"
        yield from (f"{prefix} {name} = {value}" for value in field.get("enum", []))


async def _mcp_tools():
    with tempfile.TemporaryDirectory() as scratch:
        env, program = world.environment(Path(scratch)), str(world.COMMANDS / "pcc-mcp")
        async with mcp.Client(
            mcp.StdioServerParameters(command=program, env=env, cwd=scratch)
        ) as client:
            return (await client.list_tools()).tools


def reference():
    parts = [
        "# Commands\n",
        "This page is made from the commands' own help. Every verb also takes `-C DIR`, `--json`,\n"
        "`--table` and `--field NAME`: see the [protocol](protocol.md). `claude-parallel` is\n"
        "described under [sessions](sessions.md).\n",
    ]
    tool = None
    for words, command in commands():
        if words.split()[0] != tool:
            parts.append(f"## {(tool := words.split()[0])}\n")
        parts += _section(words, command)
    return "\n".join(parts)


def _section(words, command):
    context = click.Context(command)
    arguments = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    prose, _, examples = inspect.cleandoc(command.help).partition("\n\nExample")
    yield f"### `{' '.join([words, *arguments])}`\n"
    yield prose.replace("\b\n", "") + "\n"
    own = (p for p in command.params if COMMON_FLAGS.isdisjoint(p.opts))
    if rows := [
        row for p in own if isinstance(p, click.Option) and (row := p.get_help_record(context))
    ]:
        cells = ([cell.replace("|", r"\|") for cell in row] for row in rows)
        yield "| flag | effect |\n|---|---|\n" + "".join(f"| `{a}` | {b} |\n" for a, b in cells)
    lines = (line.strip() for line in examples.partition(":")[2].strip().splitlines())
    yield "```sh\n" + "\n".join(lines) + "\n```\n"


if __name__ == "__main__":
    before = RELEASED.read_text().splitlines() if RELEASED.exists() else []
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(current().union(before))))
    REFERENCE.write_text(reference())
