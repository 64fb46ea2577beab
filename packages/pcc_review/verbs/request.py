import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, session_option, verb
from pcc_review import arguments, asking, display, records, texts


@verb
@click.option("--what", required=True, metavar="TEXT", help="What to try, and how; - for stdin.")
@click.option("--link", multiple=True, metavar="URL", help="Where to try it.")
@click.option("--box", metavar="BOX", help="The box that it is about.")
@click.option("--task", metavar="TASK", help="The task that it is about.")
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="A label to find it by.")
@session_option
def request(
    caller: Caller,
    what: str,
    link: tuple[str, ...],
    box: str | None,
    task: str | None,
    label: tuple[str, ...],
) -> Answer:
    """Ask a person for a review. It returns at once, with the link to give them.

    Example: pcc-review request --what 'Try the login page' | pcc-review wait -
    """
    what = texts.given(what, "--what", asking.WHAT_LIMIT)
    review = asking.request(caller, what, link, arguments.labels(label), task, box)
    return Answer([records.review(review, records.board(caller.config))], view=display.page)
