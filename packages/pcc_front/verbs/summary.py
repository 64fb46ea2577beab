import shutil
import time
from collections.abc import Iterator

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import DURATION, Answer, for_person, verb
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.overview import gathering, period
from pcc_front.status import summary_view


@verb
@click.option("--since", type=DURATION, default="24h", help="How far back to look; 24h.")
def summary(caller: Caller, since: float) -> Answer:
    """Show what landed, what was repaired, and what needs you.

    It fits one screen, with the next step for each thing that needs you, the time and the cost.
    Outside a repository, it shows every one where something is open.

    Example: pcc summary --since 3d
    """
    start = max(time.time() - since, 0)

    def records() -> Iterator[Record | PccError]:
        for place, root in enumerate(gathering.roots(caller)):
            now = gathering.gather(caller.db, root, period.NOW, used_by=__name__)
            history = gathering.gather(caller.db, root, period.HISTORY, used_by=__name__)
            found = period.of(root, now.records, history.records, start)
            if for_person():
                # Two lines are left for the command and the next prompt.
                height = shutil.get_terminal_size().lines - 2
                output.write("\n" * bool(place) + summary_view.draw(found, since, height))
            else:
                yield from found.records
            yield from (*now.problems, *history.problems)

    is_nowhere = not gathering.roots(caller)
    return Answer(records(), empty="Nothing is open in any repository." if is_nowhere else None)
