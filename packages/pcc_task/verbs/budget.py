from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task import spending


@verb
def budget(caller: Caller) -> Answer:
    """Show the limits on spending, and how much of each is left.

    Example: pcc-task budget --field left_usd
    """
    return Answer(spending.budgets(caller))
