from collections.abc import Iterator

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError, explain
from pcc_common.output import Record
from pcc_sandbox.templates import cache, catalog

_name = click.argument("template", metavar="NAME")


@verb
def list_(caller: Caller) -> Answer:
    """List the templates that --template takes here.

    Example: pcc-sandbox templates list
    """

    def records() -> Iterator[Record | PccError]:
        for read in catalog.available(caller.config).values():
            try:
                yield _record(read())
            except Exception as error:
                yield explain(error)

    return Answer(records())


@verb
@_name
def show(caller: Caller, template: str) -> Answer:
    """Show all that a template does.

    Example: pcc-sandbox templates show node-20-typescript
    """
    return Answer([_record(catalog.named(caller.config, template))], view=_sheet)


@verb
@_name
def clear(caller: Caller, template: str) -> Answer:
    """Drop what is cached of a template, so that its next box is set up afresh.

    Example: pcc-sandbox templates clear node-20-typescript
    """
    found = catalog.named(caller.config, template)
    cache.clear(found.name)
    return Answer([_record(found)])


templates = click.Group(
    "templates", [list_, show, clear], help="List and show the templates of boxes."
)


def _record(template: catalog.Template) -> Record:
    return {"type": "template", **template._asdict(), "cached_bytes": cache.size(template.name)}


def _sheet(record: Record) -> str:
    blocks = {
        "image": [record["image"]] if record["image"] else [],
        "requires": [f"{name} {version}" for name, version in record["requires"].items()],
        "variables": [f"{name}={value}" for name, value in record["variables"].items()],
        "setup": record["setup"],
        "post_setup": record["post_setup"],
    }
    text = output.as_sheet({k: v for k, v in record.items() if k not in blocks and v != []})
    for title, items in blocks.items():
        lines = [output.cell("", line) for item in items for line in item.splitlines()]
        text += "\n  ".join([f"\n\n{output.bold(title)}", *lines]) if lines else ""
    return text
