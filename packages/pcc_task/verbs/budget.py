from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_task.planning import cost_reports


@verb
def budget(caller: Caller) -> Answer:
    """Show the limits on spending, and how much of each is left.

    Example: pcc-task budget --field left_usd
    """
    return Answer(cost_reports.budget_records(caller))
