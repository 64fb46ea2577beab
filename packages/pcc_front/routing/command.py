"""The command as click sees it: its own verbs, and the help of those that a tool runs."""

import os
import shutil
from functools import cached_property
from typing import TYPE_CHECKING

import click

from pcc_common import cli
from pcc_common.errors import UsageError
from pcc_common.system import children
from pcc_front.routing import help_pages, toolbox
from pcc_front.routing.forwarding import sibling
from pcc_front.routing.routes import ROUTES

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class RoutedVerb(cli.Verb):
    """A verb that a tool runs. Only its help is asked for: `routes.follow` takes other calls."""

    @cached_property
    def _tools_help(self) -> str:
        route = ROUTES[str(self.name)]
        if not route.offers_tools_flags:
            return ""
        return children.run(sibling(route.tool).argv(*route.verb, "--help")).stdout.decode()

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[OPTIONS]", *self._tools_help.partition("\n")[0].partition("]")[2].split()]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        route = ROUTES[str(self.name)]
        if route.flags:
            with formatter.section("Options"):
                formatter.write_dl(route.flags)
        if route.offers_tools_flags:
            formatter.write(f"\nOptions of `{route.command}`, which this runs:")
            formatter.write(self._tools_help.partition("\nOptions:")[2])


class Front(cli.Tool):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted([*super().list_commands(ctx), *ROUTES])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in ROUTES:
            return RoutedVerb(cmd_name, help=ROUTES[cmd_name].about)
        return super().get_command(ctx, cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if {"--all", "-a"} & set(args) and set(args) <= {"--all", "-a", "--help", "-h"}:
            formatter = ctx.make_formatter()
            help_pages.first(self, ctx, formatter)
            help_pages.second(self, ctx, formatter)
            click.echo(formatter.getvalue(), nl=False)
            ctx.exit()
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Run the user's own `pcc-WORD` from PATH for a word that is no verb, as git does."""
        if not self.get_command(ctx, args[0]) and (program := shutil.which(f"pcc-{args[0]}")):
            directory = ctx.params.get("repo_dir") or "."
            if not os.path.isdir(directory):
                raise UsageError(f"{directory} is not a directory. Give -C one that exists.")
            program = os.path.abspath(program)
            os.chdir(directory)
            os.execv(program, [program, *args[1:]])
        return super().resolve_command(ctx, args)

    def guesses(self, ctx: click.Context, word: str) -> list[str]:
        from pcc_common.terminal import guidance

        meant = [f"{tool} {word}" for tool in toolbox.with_verb(word)]
        meant = meant or guidance.nearest(word, [*self.list_commands(ctx), *toolbox.TOOLS])
        return [f"{self.name} {words}" for words in meant]

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        more = toolbox.TOOLS | {"help": "Show help; with --all, for every verb."}
        items = [CompletionItem(word, help=about) for word, about in more.items()]
        return super().shell_complete(ctx, incomplete) + items

    def format_help(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        help_pages.first(self, ctx, formatter)
