from collections.abc import Iterator

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_review import arguments, delivery, display, records, reviews


@verb
@arguments.box_filter
@arguments.label_filter
def take(caller: Caller, box: str | None, label: tuple[str, ...]) -> Answer:
    """Hand over the reports that nobody has been given yet, each once.

    Example: pcc-review take --box b-5c1e90aa37f2
    """
    db, board = reviews.open_store(caller), records.board(caller.config)
    found = reviews.matching(caller, box, arguments.labels(label))

    def reports() -> Iterator[Record]:
        for review in found:
            if review.state == reviews.SUBMITTED and not delivery.is_anothers(caller, review):
                with delivery.taking(db, review) as taken:
                    if taken:
                        yield records.report(db, taken, board)

    return Answer(reports(), empty="No new reports.", view=display.page)
