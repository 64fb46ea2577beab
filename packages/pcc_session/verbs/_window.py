import click

from pcc_common.system import log
from pcc_session.reaching import windows


@click.command()
@click.argument("order")
def window(order: str) -> None:
    """Run an agent in the tmux window that `new` has opened for it.

    Example: pcc-session window FILE
    """
    log.program = "pcc"
    try:
        windows.take_over(order)
    except Exception as error:
        log.fault("starting an agent in its window", error)
        raise
