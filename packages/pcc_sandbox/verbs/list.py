from collections.abc import Iterator

import click

from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import explain
from pcc_common.output import Record
from pcc_common.system import log
from pcc_sandbox import arguments, records
from pcc_sandbox.lifecycle import lifetime
from pcc_sandbox.state import boxes


@verb
@click.option("--all", "everything", is_flag=True, help="Include boxes that have ended.")
@click.option("--label", multiple=True, metavar="KEY=VALUE", help="Only boxes with this label.")
def list_(caller: Caller, everything: bool, label: tuple[str, ...]) -> Answer:
    """List boxes, oldest first.

    Example: pcc-sandbox list --label ci=1
    """
    db = boxes.open_store(caller)
    wanted = arguments.labels(label).items()

    def listed() -> Iterator[Record]:
        for stored in boxes.select(db, "1" if everything else "ended_at IS NULL"):
            if not wanted <= stored.labels.items():
                continue
            try:
                box = lifetime.refresh(db, stored)
            except Exception as error:
                box = stored
                log.say(f"{box.name} is shown as it was last seen: {explain(error)}")
            if everything or box.ended_at is None:
                yield records.box(box)

    return Answer(listed(), empty="No boxes. Make one with `pcc sandbox create`.")
