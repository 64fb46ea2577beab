import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_review import arguments, texts
from pcc_review import feedback as notes


@verb
@click.argument("text", required=False)
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="A label to add, or to list by.")
def feedback(caller: Caller, text: str | None, label: tuple[str, ...]) -> Answer:
    """Leave a note about pcc's tools for whoever runs this machine. Without TEXT, list the notes.

    Example: pcc-review feedback 'logs_search needs a way to ignore case'
    """
    labels = arguments.labels(label)
    if text is not None:
        return Answer([notes.add(caller, texts.given(text, "the note", notes.TEXT_LIMIT), labels)])
    found = [note for note in notes.after(caller.db, 0) if labels.items() <= note["labels"].items()]
    return Answer(found, empty="No agent has left a note.")
