"""The command that starts an agent that pcc knows, with pcc's hooks and MCP server."""

import os
import sys

from pcc_common import agents
from pcc_common.system import log
from pcc_session.launch import agent_process
from pcc_session.launch.agent_process import Command

_OUR_LAUNCHERS = (b"claude-parallel", b"pcc-session claude", b"pcc-session run")


def locate(agent: str, program: str, directory: str) -> str:
    """Return the real program, past any link or script of its name that leads back to pcc."""
    if "/" in program:
        return agent_process.find([program], directory).path
    adapter = agents.in_terminal(agent)
    folders = [*os.get_exec_path(), *map(os.path.expanduser, adapter.OTHER_FOLDERS)]
    for path in (os.path.abspath(os.path.join(folder, agent)) for folder in folders):
        if os.path.isfile(path) and os.access(path, os.X_OK) and not _leads_back(path):
            return path
    package = agents.named(agent).PACKAGE
    log.say(f"{adapter.TITLE} is not on PATH. Install it: `npm install -g {package}`.")
    sys.exit(agent_process.NOT_FOUND)


def _leads_back(path: str) -> bool:
    try:
        with open(path, "rb") as file:
            start = file.read(4096)
    except OSError:
        return False
    if b"\0" in start or len(start) == 4096:
        return False
    code = [line for line in start.splitlines() if not line.lstrip().startswith(b"#")]
    return any(launcher in line for line in code for launcher in _OUR_LAUNCHERS)


def with_hooks(agent: str, path: str, arguments: list[str]) -> Command:
    """Return the command. If hooks are installed as well, `pcc-hook` lets only one copy act."""
    return Command(path, [agent, *agents.in_terminal(agent).arguments(arguments)], agent)


def program(agent: str, given: str, path: str) -> str:
    """Return what a session records as its program: a path only if it was started by one."""
    return path if "/" in given else agent
