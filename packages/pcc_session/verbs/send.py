import sys

import click

from pcc_common import files
from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb
from pcc_session import messages, records


@verb
@click.option("--to", required=True, metavar="NAME|all", help="`all` is every other live session.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@session_option
@click.option("--no-session", is_flag=True, help="Not as the session of this checkout.")
def send(caller: Caller, to: str, words: tuple[str, ...], no_session: bool) -> Answer:
    """Put TEXT (up to 8,000 characters; `-` reads stdin) in another agent's context.

    It arrives once, at that agent's next tool call or prompt, or when it is resumed.

    Example: pcc-session send --to all 'I am about to rename the User model'
    """
    if no_session:
        caller.session = None
    text = " ".join(words)
    if text == "-":
        # One character over the limit is enough to refuse it, and none takes more than 4 bytes.
        most = (messages.SIZE_LIMIT + 2) * 4
        data = sys.stdin.buffer.read(most)
        text = "x" * most if len(data) == most else files.decode(data, "stdin").rstrip("\r\n")
    sent = [records.event(caller.db, event) for event in messages.send(caller, to, text)]
    return Answer(sent, empty="No other session is running.")
