"""Adds what is new in the public surface to released.txt. Run it as `just docs`."""

import json
import re
import tempfile
from pathlib import Path

import anyio
import click
import mcp

from manual.verbs import COMMON_FLAGS, commands
from pcc_board import routes as board
from pcc_common import settings
from pcc_front.routing.routes import ROUTES
from pcc_mcp.remote import routes as remote
from support import world

RELEASED = Path(__file__).with_name("released.txt")


def current():
    """One line for each thing that a program may rely on."""
    lines = {f"setting {key} {setting.variable}" for key, setting in settings.known().items()}
    for spelled, command in commands():
        words = re.sub("^pcc ", "parallel-cc ", spelled)  # The name under which it was released.
        lines.add(f"command {words}")
        for option in (p for p in command.params if isinstance(p, click.Option) and not p.hidden):
            takes = "" if option.is_flag else " VALUE"
            flags = {*option.opts, *option.secondary_opts} - COMMON_FLAGS
            lines.update(f"command {words} {flag}{takes}" for flag in flags)
            choices = getattr(option.type, "choices", ())
            lines.update(f"command {words} {flag} = {word}" for flag in flags for word in choices)
        arguments = [p for p in command.params if isinstance(p, click.Argument)]
        for place, argument in enumerate(arguments, 1):
            lines.add(f"command {words} argument {place}")
            if argument.nargs < 0:
                lines.add(f"command {words} argument {place} repeats")
        needed = (p for p in command.params if p.required)
        names = (f"#{arguments.index(p) + 1}" if p in arguments else p.opts[0] for p in needed)
        lines.add(_needs(f"command {words}", names))
    for verb, route in ROUTES.items():
        lines.update(f"command parallel-cc {verb} {flag.split()[0]}" for flag, _ in route.flags)
    for file in (world.ROOT / "schemas").glob("*.json"):
        schema = json.loads(file.read_text())
        lines.update(_fields(f"record {file.stem}", schema))
        lines.update(f"record {file.stem} always has {name}" for name in schema.get("required", []))
    lines.update(_routes())
    for tool in anyio.run(_mcp_tools):
        lines.add(f"mcp {tool.name}")
        lines.update(_fields(f"mcp {tool.name} takes", tool.input_schema))
        lines.update(_fields(f"mcp {tool.name} gives", tool.output_schema or {}))
        lines.add(_needs(f"mcp {tool.name}", tool.input_schema.get("required", [])))
    return lines


def _needs(caller, names):
    """A new required argument would turn every old call away, so this line may only get shorter."""
    return " ".join([caller, "needs", *sorted(names)])


def _routes():
    servers = {"board": board.application(None, None).routes, "remote": remote.build(None)}
    for server, routes in servers.items():
        for route in routes:
            methods = getattr(route, "methods", None) or ["GET"]
            yield from (f"route {server} {method} {route.path}" for method in methods)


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


if __name__ == "__main__":
    before = RELEASED.read_text().splitlines()
    RELEASED.write_text("".join(f"{line}\n" for line in sorted(current().union(before))))
