import sqlite3
from collections.abc import Iterator

import click

from pcc_common import errors
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_front.checks import (
    BROKEN,
    OFF,
    OK,
    WARNING,
    Check,
    agent_programs,
    configuration,
    environment,
    faults,
    installed,
    programs,
    store,
    work,
)
from pcc_front.style import paint

FIXED = "fixed"

_SUBJECTS = (
    ("pcc", programs.own),
    ("git", programs.git_version),
    ("agents", agent_programs.installed),
    ("programs", programs.optional),
    ("store", store.the_store),
    ("workspaces", work.of_this_repository),
    ("environment", environment.other_checkouts),
    ("left over", work.left_behind),
    ("settings", configuration.the_settings),
    ("installation", installed.pieces),
    ("boxes", programs.providers),
    ("faults", faults.recent),
)
_LOOKS = {
    OK: ("✓", "green"),
    FIXED: ("✓", "green"),
    OFF: ("·", "dim"),
    WARNING: ("!", "yellow"),
    BROKEN: ("✗", "red"),
}


@verb
@click.option("--fix", is_flag=True, help="Repair what can be repaired.")
def doctor(caller: Caller, fix: bool) -> Answer:
    """Check what pcc needs and what it installed.

    Each fault comes with its remedy. The status is 1 if something is broken.

    Example: pcc doctor
    """

    def records() -> Iterator[Record | int]:
        for check in _checks(caller, fix):
            found = {"state": check.state, "detail": check.detail, "remedy": check.remedy}
            yield {"type": "check", "name": check.name, **found}
            if check.state == BROKEN:
                yield errors.NO

    return Answer(records(), view=_text)


def _checks(caller: Caller, fix: bool) -> Iterator[Check]:
    for name, subject in _SUBJECTS:
        try:
            for check in subject(caller):
                yield _repaired(check) if fix else check
        except (PccError, OSError, sqlite3.Error) as error:
            yield Check(name, BROKEN, str(errors.explain(error)))


def _repaired(check: Check) -> Check:
    try:
        return Check(check.name, FIXED, f"{check.detail}; {check.fix()}") if check.fix else check
    except (PccError, OSError, sqlite3.Error) as error:
        return check._replace(remedy=str(errors.explain(error)))


def _text(record: Record) -> str:
    line = (
        f"{paint(*_LOOKS[record['state']])} {record['name']:10} {log.printable(record['detail'])}"
    )
    if not record["remedy"]:
        return line
    remedy = log.printable(record["remedy"])
    return (
        f"{line}. {paint(remedy, 'dim')}" if record["state"] == OFF else f"{line}\n{'':13}{remedy}"
    )
