import sys

import click

from pcc_common.caller import Caller
from pcc_common.system import log
from pcc_session.launch import known_agent
from pcc_session.launch.placement import Request


@click.command(
    add_help_option=False,
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
def claude() -> None:
    """Start Claude Code in a checkout of its own, with pcc's hooks and MCP tools.

    The first stays where you are, and each further one gets a workspace. All arguments but these
    flags are Claude Code's, as are the terminal and the exit status. The `claude` alias runs this.

    Example: claude-parallel --name auth
    """
    log.program = "pcc"
    # Read raw: click would drop a `--`.
    argv = sys.argv[sys.argv.index("claude", 1) :]
    known_agent.run(Caller(), argv[0], argv, Request())
