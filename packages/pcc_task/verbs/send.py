from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_task.supervisor import arguments, control


@verb
@arguments.names
@arguments.prompt
@arguments.wait
def send(
    caller: Caller,
    names: tuple[str, ...],
    also: str | None,
    prompt: str | None,
    prompt_file: str | None,
    wait: bool,
) -> Answer:
    """Give a supervised agent its next prompt. A supervisor that is not running starts again.

    Example: pcc-task send login --prompt 'Now add a logout button' --wait
    """
    if not (text := control.read_prompt(caller, prompt, prompt_file)):
        raise UsageError("there is nothing to send. Give --prompt or --prompt-file.")
    found = [
        control.send(caller.db, supervisor, text)
        for supervisor in arguments.chosen(caller, names, also)
    ]
    return arguments.answer(caller, found, wait=wait)
