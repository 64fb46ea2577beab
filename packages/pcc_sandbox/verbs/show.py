from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_sandbox import arguments, records
from pcc_sandbox.__main__ import COLUMNS
from pcc_sandbox.commands import following
from pcc_sandbox.lifecycle import takeovers
from pcc_sandbox.provider import Metrics
from pcc_sandbox.state import boxes, steps


@verb
@arguments.one_box
def show(caller: Caller, name: str) -> Answer:
    """Show a box's state and metrics, and the steps that it has run.

    Example: pcc-sandbox show web
    """
    db = boxes.open_store(caller)
    box = following.catch_up(db, boxes.named(db, name))
    metrics = box.driver.metrics(box.place) if box.state == "running" else Metrics()
    more = {"metrics": metrics._asdict(), "steps": [records.step(s) for s in steps.of(db, box)]}
    held = {"held": bool(takeovers.in_force(db, box))}
    return Answer([records.box(box) | held | more], view=_as_text)


def _as_text(record: Record) -> str:
    facts = {name: value for name, value in record.items() if name not in ("metrics", "steps")}
    facts |= record["metrics"] | {
        "labels": [f"{key}={value}" for key, value in record["labels"].items()] or None,
        "allowed_hosts": record["allowed_hosts"] or None,
    }
    return f"{output.as_sheet(facts)}\n\n{output.as_tables(record['steps'], COLUMNS)}".rstrip()
