"""The command as click sees it: its own verbs, and the help of the short ones."""

import subprocess

import click

from pcc_common import cli
from pcc_front.routing import toolbox
from pcc_front.routing.forwarding import sibling
from pcc_front.routing.routes import ROUTES


class ShortVerb(cli.Verb):
    """Only its help is ever asked for: `routes.follow` has taken every other call."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        route = ROUTES[str(self.name)]
        if route.flags:
            with formatter.section("Options"):
                formatter.write_dl(route.flags)
        argv = sibling(route.tool).argv(*route.verb, "--help")
        theirs = subprocess.run(argv, capture_output=True, text=True, check=False).stdout
        command = " ".join([f"pcc-{route.tool.replace('_', '-')}", *route.verb])
        formatter.write(f"\nOptions of `{command}`, which this runs:")
        formatter.write(theirs.partition("\nOptions:")[2])


class Front(cli.Tool):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*super().list_commands(ctx), *ROUTES])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in ROUTES:
            return ShortVerb(cmd_name, help=ROUTES[cmd_name].about)
        return super().get_command(ctx, cmd_name)

    def guesses(self, ctx: click.Context, word: str) -> list[str]:
        return toolbox.with_verb(word) or super().guesses(ctx, word)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Other commands, each with its own --help"):
            formatter.write_dl(list(toolbox.TOOLS.items()))
