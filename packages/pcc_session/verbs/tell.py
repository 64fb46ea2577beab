import time

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_common.state import sessions
from pcc_common.state.sessions import Session
from pcc_common.tmux import prompting
from pcc_session import records

_LONGEST = 100_000
_START_UP = 30
"""For so many seconds, an agent that shows no input line may still be starting."""


@verb
@click.argument("name")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def tell(caller: Caller, name: str, words: tuple[str, ...]) -> Answer:
    """Type TEXT (`-` reads stdin) into an agent's tmux pane, as your prompt.

    An agent that is working takes it when it can. Nothing is typed, and the status is 1, if it
    shows a dialog, has a half-written prompt, or has gone.

    Example: pcc-session tell auth 'Use the existing User model'
    """
    session, text = caller.session_named(name), " ".join(words)
    piped = inputs.text("-", inputs.room_for(_LONGEST)) if text == "-" else text
    if piped is None or len(piped) > _LONGEST:
        raise UsageError("the prompt is over 100 kB. Put it in a file, and name that in a prompt.")
    _type(caller, session, piped)
    told = sessions.by_id(caller.db, session.id) or session
    return Answer([records.session(told)], view=lambda _: f"{told.name} has your prompt.")


def _type(caller: Caller, session: Session, text: str) -> None:
    while True:
        try:
            return prompting.type_prompt(session, text)
        except prompting.NotTyped as error:
            if error.code == "no_pane":
                send = f"`pcc session send --to {session.name} TEXT` leaves it a message."
                raise prompting.NotTyped(f"{error} {send}", code=error.code) from None
            session = sessions.by_id(caller.db, session.id) or session
            is_new = time.time() < session.started_at + _START_UP
            if error.code != "dialog" or session.activity == sessions.NEEDS_YOU or not is_new:
                raise
        time.sleep(0.2)
