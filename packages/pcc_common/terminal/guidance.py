"""Help and hints for a person at a command line. Loaded only when one is needed."""

import difflib
import re

import click


def list_verbs(tool: click.Group, ctx: click.Context, formatter: click.HelpFormatter) -> None:
    """List the verbs, each with its first sentence, which click would cut off at the margin."""
    verbs = ((name, tool.get_command(ctx, name)) for name in tool.list_commands(ctx))
    with formatter.section("Commands"):
        formatter.write_dl([(name, verb.get_short_help_str(1000)) for name, verb in verbs if verb])


def list_options(verb: click.Command, ctx: click.Context, formatter: click.HelpFormatter) -> None:
    """List the options without click's ranges, which here only say what a number can hold."""
    options = (one for one in verb.get_params(ctx) if isinstance(one, click.Option))
    rows = filter(None, (option.get_help_record(ctx) for option in options))
    with formatter.section("Options"):
        formatter.write_dl([(flag, without_range(text)) for flag, text in rows])


def without_range(text: str) -> str:
    bounds = r"(\d+<=)?x[<>]=\d+"
    return re.sub(rf" *\[{bounds}\]|{bounds}; ", "", text)


def nearest(word: str, verbs: list[str]) -> list[str]:
    return difflib.get_close_matches(word, verbs, n=2, cutoff=0.7)
