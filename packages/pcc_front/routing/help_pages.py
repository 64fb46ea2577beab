"""`pcc`'s two pages of help: the verbs of a day's work, and then everything else."""

import click

from pcc_front.routing import toolbox

FIRST_PAGE = {
    "init": "Set this project up: its tests, its workspaces and the alias.",
    "new": "Start an agent in a window of its own.",
    "go": "Jump to an agent; by default to the one that has waited longest.",
    "peek": "Show an agent's screen.",
    "tell": "Give an agent a prompt now.",
    "diff": "Show all that an agent has changed.",
    "land": "Test work together with its target, then move the target.",
    "undo": "Take back the last landing.",
    "run": "Have agents work unattended, each in a box.",
    "summary": "Show what landed, what was repaired, and what needs you.",
    "board": "Show the whole repository on one live page.",
    "doctor": "Check the installation, and say how to mend it.",
}
"""In the order shown. Each is a file in verbs/ or a route. Keep the page within 24 lines."""


def first(front: click.Group, ctx: click.Context, formatter: click.HelpFormatter) -> None:
    name, verbs = front.name, front.list_commands(ctx)
    formatter.write(f"Usage: {name} [-C DIR] [VERB] [ARGS]...\n\n")
    formatter.write_text("Many coding agents on one git repository at once, and their work landed.")
    formatter.write_text(
        f"`{name}` alone is `{name} status`: what needs you, and what is going on."
    )
    formatter.write_paragraph()
    with formatter.indentation():
        formatter.write_dl([row for row in FIRST_PAGE.items() if row[0] in verbs])
    formatter.write_paragraph()
    formatter.write_dl(
        [
            (f"{name} VERB --help", "A verb's flags, and an example."),
            (f"{name} TOOL ...", "Any tool, such as session, task or merge."),
            (f"{name} help --all", "Every other verb, and the tools."),
        ]
    )


def second(front: click.Group, ctx: click.Context, formatter: click.HelpFormatter) -> None:
    others = (name for name in front.list_commands(ctx) if name not in FIRST_PAGE)
    verbs = ((name, front.get_command(ctx, name)) for name in others)
    with formatter.section("Other verbs"):
        formatter.write_dl([(name, verb.get_short_help_str(1000)) for name, verb in verbs if verb])
    with formatter.section(f"Tools (`{front.name} TOOL ...` runs `pcc-TOOL ...`)"):
        formatter.write_dl(list(toolbox.TOOLS.items()))
    with formatter.section("Options"):
        formatter.write_dl([row for p in front.get_params(ctx) if (row := p.get_help_record(ctx))])
