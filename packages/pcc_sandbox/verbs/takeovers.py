from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_sandbox.lifecycle.takeovers import in_force, record
from pcc_sandbox.state import boxes


@verb
def takeovers(caller: Caller) -> Answer:
    """List the boxes that wait for a person, or that a person has a shell in.

    Example: pcc-sandbox takeovers
    """
    db = boxes.open_store(caller)
    held = [(it, box) for it in in_force(db) for box in boxes.select(db, "id = ?", it.box)]
    return Answer([record(it, box) for it, box in held], empty="No box is with a person.")
