from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task.supervisor import arguments, control, records


@verb
@arguments.names
def stop(caller: Caller, names: tuple[str, ...], also: str | None) -> Answer:
    """Stop a supervisor and its turn. Its conversation, prompts and reports are kept.

    Example: pcc-task stop login
    """
    stopped = [
        control.stop(caller.db, supervisor) for supervisor in arguments.chosen(caller, names, also)
    ]
    return Answer(records.supervisors(caller.db, stopped))
