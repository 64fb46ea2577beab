import click

from pcc_common import cli, inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.output import Record
from pcc_common.system import clock
from pcc_mcp.remote import keys as stored


def _record(key: stored.Key, secret: str | None = None) -> Record:
    return {
        "type": "key",
        "name": key.name,
        "key": secret,
        "created_at": clock.stamp(key.created_at),
        "revoked_at": clock.stamp(key.revoked_at),
    }


@verb
@click.argument("name")
def add(caller: Caller, name: str) -> Answer:
    """Make a key for the account NAME. It is shown this once.

    Example: pcc-mcp keys add ada --field key
    """
    return Answer([_record(*stored.add(caller.db.require(stored.SCHEMA), name))], view="sheet")


@verb
def list_(caller: Caller) -> Answer:
    """List the accounts, and whether their keys are revoked.

    Example: pcc-mcp keys list
    """
    found = stored.select(caller.db.require(stored.SCHEMA), "1")
    return Answer(map(_record, found), empty="No keys. Make one with `pcc-mcp keys add NAME`.")


@verb
@cli.zero_option
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
def revoke(caller: Caller, zero: bool, names: tuple[str, ...]) -> Answer:
    """End a key at once, with the sign-ins and download links that came of it. Its boxes stay.

    Example: pcc-mcp keys revoke ada
    """
    db = caller.db.require(stored.SCHEMA)
    named = [item.value for item in inputs.expand(names, "name", types=["key"], zero=zero)]
    with db.transaction():
        return Answer([_record(stored.revoke(db, name)) for name in named])


keys = click.Group(
    "keys",
    [add, list_, revoke],
    help="Say who may use `serve --http`.\n\nExample: pcc-mcp keys add ada",
)
