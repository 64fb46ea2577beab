import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_review import attachments, records, reviews


@verb
@click.argument("attachment_id", metavar="ID")
def attachment(caller: Caller, attachment_id: str) -> Answer:
    """Show one attachment of a report, and where its file is.

    Example: pcc-review attachment a-71d0c4e2b9f3 --field path
    """
    db = reviews.open_store(caller)
    if not (found := attachments.select(db, "id", attachment_id)):
        raise UsageError(
            f"there is no attachment {attachment_id!r}. See `pcc review report`.", code="not_found"
        )
    reviews.require(db, found[0].review_id)
    return Answer([records.attachment(found[0], records.board(caller.config))], view="sheet")
