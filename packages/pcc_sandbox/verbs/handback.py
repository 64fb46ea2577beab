import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import Refused
from pcc_sandbox import arguments
from pcc_sandbox.lifecycle import takeovers
from pcc_sandbox.state import boxes


@verb
@arguments.one_box
@click.option("--note", metavar="TEXT", help="What the agent should know.")
def handback(caller: Caller, name: str, note: str | None) -> Answer:
    """Give BOX back to its agent, whose commands then go on.

    Example: pcc-sandbox handback web --note 'Signed in as the test user'
    """
    db = boxes.open_store(caller)
    box = boxes.named(db, name)
    if not (ended := takeovers.hand_back(db, box, takeovers.words(note))):
        raise Refused(f"nobody has taken {box.name} over. See `pcc sandbox takeovers`.")
    return Answer(takeovers.record(it, box) for it in ended)
