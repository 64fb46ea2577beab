import os

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import UsageError
from pcc_review import answering, arguments, comments, display, records, reviews, texts, transcripts
from pcc_review.attachments import Upload


@verb
@click.argument("review_id", metavar="ID")
@click.option("--verdict", type=click.Choice(reviews.VERDICTS), help="By default, comment.")
@click.option("--text", default="", metavar="TEXT", help="What you found; - for stdin.")
@click.option(
    "--comment", multiple=True, nargs=2, metavar="PATH:LINE TEXT", help="A comment on a line."
)
@click.option(
    "--outdated",
    multiple=True,
    nargs=3,
    metavar="PATH:LINE CODE TEXT",
    help="A comment on a line that has changed since, and what the line was.",
)
@click.option(
    "--attach", multiple=True, metavar="FILE", help="An image, recording, transcript or other file."
)
@click.option(
    "--frame", multiple=True, nargs=3, metavar="FILE TIME NOTE", help="One moment of a recording."
)
def submit(
    caller: Caller,
    review_id: str,
    verdict: str | None,
    text: str,
    comment: tuple[tuple[str, str], ...],
    outdated: tuple[tuple[str, str, str], ...],
    attach: tuple[str, ...],
    frame: tuple[tuple[str, str, str], ...],
) -> Answer:
    """Answer a review. ID may be the name of the session or task that asked.

    Example: pcc-review submit r-3f9c2a7b01de --verdict changes --text 'Too wide' --attach shot.png
    """
    if review_id == text == "-":
        raise UsageError("stdin can hold the id or the text, not both. Give one as an argument.")
    if len(ids := list(arguments.review_ids(caller, [review_id]))) > 1:
        raise UsageError("stdin names several reviews. Answer one at a time.")
    uploads = [Upload(os.path.join(caller.directory, file)) for file in attach]
    for file, time, note in frame:
        uploads.append(
            Upload(os.path.join(caller.directory, file), transcripts.seconds(time), note)
        )
    text = texts.given(text, "the text", answering.TEXT_LIMIT)
    draft = answering.Draft(verdict, text, comments.parse(comment, outdated), uploads)
    board = records.board(caller.config)
    answered = [answering.submit(caller, one, draft) for one in ids]
    return Answer([records.report(caller.db, it, board) for it in answered], view=display.page)
