import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb
from pcc_common.system import files
from pcc_session import records
from pcc_session.inbox import messages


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
        if (piped := inputs.text("-", inputs.room_for(messages.SIZE_LIMIT))) is None:
            raise messages.too_long()
        text = "\n".join(files.lines(piped)).rstrip("\n")
    sent = [records.event(caller.db, event) for event in messages.send(caller, to, text)]
    return Answer(sent, empty="No other session is running.")
