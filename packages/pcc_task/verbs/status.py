from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task.supervisor import arguments, control, records, registry


@verb
@arguments.names
@arguments.wait
def status(caller: Caller, names: tuple[str, ...], also: str | None, wait: bool) -> Answer:
    """Show a supervisor and its turns, or list those of this repository.

    With NAME, exit with 1 if it was killed or its last turn failed.

    Example: pcc-task status login --wait
    """
    db = registry.open_store(caller)
    if names or also:
        return arguments.answer(
            caller, arguments.chosen(caller, names, also), wait=wait, judge=True
        )
    found = registry.select(db, "repo = ?", caller.repo.key)
    if wait:
        found = [control.settle(db, supervisor) for supervisor in found]
    empty = "No supervisors. Start one with `pcc task start`; `pcc task list` shows tasks."
    return Answer(records.supervisors(db, found), empty=empty)
