import sys
from collections.abc import Iterator

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.cli import Answer, for_person, session_option, verb
from pcc_common.output import Record
from pcc_common.state import events
from pcc_common.system import locks, log
from pcc_session import records
from pcc_session.inbox import messages


@verb
@click.option("--peek", is_flag=True, help="Leave them unread.")
@click.option("--for-model", is_flag=True, hidden=True)  # As a hook would hand it to the agent.
@session_option
def inbox(caller: Caller, peek: bool, for_model: bool) -> Answer:
    """Print the caller's unread messages and notices, and acknowledge what was printed.

    On your own terminal in an agent's checkout it only looks, unless --session or --json is given.

    Example: pcc-session inbox --session auth
    """
    session = caller.require_session()
    if for_model:
        print(messages.deliver(caller.db, session))
        return Answer()
    address = session.address
    if not peek and for_person() and sys.stdout.isatty() and not caller.speaks_for(session):
        log.say(f"this is the inbox of {session.name}, and it stays unread.")
        peek = True

    def read() -> Iterator[Record]:
        with locks.hold("inbox", caller.repo.key):
            for event in events.unread(caller.db, address):
                yield records.event(caller.db, event)
                if not peek:
                    events.acknowledge(caller.db, [event])

    return Answer(read(), empty="No unread messages.", view=_in_full)


def _in_full(record: Record) -> str:
    lines = map(log.printable, record["text"].splitlines())
    return "\n  ".join(
        [f"{record['from'] or record['kind']}, {output.cell('at', record['at'])}:", *lines]
    )
