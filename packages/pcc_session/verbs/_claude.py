import sys

import click

from pcc_common import log
from pcc_common.caller import Caller
from pcc_session import claude as claude_code
from pcc_session import launch
from pcc_session.placement import Request


@click.command(
    add_help_option=False,
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
def claude() -> None:
    """What `claude-parallel` runs. The arguments are read raw: click would drop a `--`."""
    log.program = "pcc"
    arguments = sys.argv[sys.argv.index("claude", 1) + 1 :]
    launch.run_claude(Caller(), claude_code.parse(arguments, Request()))
