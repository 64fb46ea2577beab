import sys

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, session_option, verb
from pcc_common.system import files, log
from pcc_session import records
from pcc_session.inbox import messages


@verb
@click.option("--to", required=True, metavar="NAME|all", help="`all` is every other live session.")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@session_option
@click.option("--no-session", is_flag=True, help="Not as the session of this checkout.")
@click.option(
    "--wake/--no-wake", default=None, help="Wake it if it is idle. By default only a person does."
)
def send(
    caller: Caller, to: str, words: tuple[str, ...], no_session: bool, wake: bool | None
) -> Answer:
    """Put TEXT (up to 8,000 characters; `-` reads stdin) in another agent's context.

    It arrives once: when that agent is woken, at its next tool call or prompt, or when it is
    resumed. You are told if it has to wait.

    Example: pcc-session send --to all 'I am about to rename the User model'
    """
    # A person's terminal in an agent's checkout finds that agent's session too.
    is_typed = for_person() and sys.stdout.isatty()
    if no_session or (is_typed and caller.session and not caller.speaks_for(caller.session)):
        caller.session = None
    text = " ".join(words)
    if text == "-":
        if (piped := inputs.text("-", inputs.room_for(messages.SIZE_LIMIT))) is None:
            raise messages.too_long()
        text = "\n".join(files.lines(piped)).rstrip("\n")
    sent = []
    for event in messages.send(caller, to, text):
        state, why = messages.announce(caller.db, event, wake)
        sent.append(records.event(caller.db, event) | {"delivery": state, "waits_because": why})
        if why and for_person():
            log.say(f"the message waits in the inbox of {sent[-1]['to']}: {why}.")
    return Answer(sent, empty="No other session is running.")
