import click

from pcc_front.routing.forwarding import sibling


@click.group()
def budget() -> None:
    """Show the limits on what tasks may cost.

    Example: pcc budget status
    """


@budget.command(add_help_option=False, context_settings={"ignore_unknown_options": True})
@click.argument("flags", nargs=-1, type=click.UNPROCESSED)
def status(flags: tuple[str, ...]) -> None:
    """Show each limit, and how much of it is left.

    Example: pcc budget status
    """
    directory = click.get_current_context().find_root().params.get("repo_dir")
    sibling("task").become("budget", *(["-C", directory] if directory else []), *flags)
