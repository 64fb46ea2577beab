import re

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import verb
from pcc_common.errors import PccError
from pcc_common.state.sessions import Session
from pcc_common.system import log
from pcc_common.tmux.panes import Unreachable
from pcc_session.reaching import jumping, last_words


@verb
@click.argument("name")
@click.option(
    "-n",
    "--lines",
    type=click.IntRange(1, 1_000_000),
    metavar="N",
    help="The last N lines, with those that have scrolled away.",
)
def peek(caller: Caller, name: str, lines: int | None) -> None:
    """Print an agent's screen as text. If it is not in tmux, or has ended, print its last words.

    Example: pcc-session peek auth
    """
    session = caller.session_named(name)
    try:
        text = jumping.pane_of(session).text(history=lines or 0)
    except PccError as error:  # The pane may also close while it is read.
        if not (text := _without_a_screen(caller, session)):
            raise Unreachable(f"{error} It has left no words to show.", code=error.code) from None
        log.say(
            f"{name} {'has no screen in tmux' if session.alive else 'has ended'}. Its last words:"
        )
    output.write("\n".join(_readable(text)[-(lines or 0) :]))


def _readable(text: str) -> list[str]:
    """Return TEXT's lines with nothing that a terminal would obey, and no two blank in a row."""
    rows = (row.expandtabs().replace("\N{NO-BREAK SPACE}", " ") for row in text.split("\n"))
    plain = "\n".join(log.printable(row.rstrip()) for row in rows)
    return re.sub(r"\n{3,}", "\n\n", plain).strip("\n").split("\n")


def _without_a_screen(caller: Caller, session: Session) -> str:
    asks = session.asks and f"[{session.name} needs you: {session.asks}]"
    return "\n\n".join(filter(None, [last_words.of(caller.db, session), asks]))
