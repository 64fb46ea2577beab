import click

from pcc_common import cli
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb


@verb
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default that of board.url (4747). 0 picks a free one.",
)
@click.option("--no-open", is_flag=True, help="Only print the link.")
def pcc_board(caller: Caller, port: int | None, no_open: bool) -> Answer:
    """Show the whole repository on one live page, until Ctrl-C.

    The link that it prints holds the token, which a browser needs once.

    Example: pcc-board --port 0 --no-open
    """
    from pcc_board import serving

    return Answer(serving.serve(caller, port, open_browser=not no_open), view=serving.for_person)


def main() -> None:
    from pcc_common import __version__

    pcc_board.context_settings.update(help_option_names=["-h", "--help"], max_content_width=100)
    click.version_option(__version__, message="%(prog)s %(version)s")(pcc_board)
    cli.main(pcc_board)


if __name__ == "__main__":
    main()
