"""Whether commands in this shell would run the code of another checkout."""

import os
from collections.abc import Iterator

from pcc_common.caller import Caller
from pcc_common.environment import isolation
from pcc_common.state import workspaces
from pcc_common.vcs.repos import Checkout
from pcc_front.checks import OK, WARNING, Check


def other_checkouts(caller: Caller) -> Iterator[Check]:
    if not caller.in_repository:
        return
    here, env = caller.checkout, os.environ
    found = [*isolation.leaks(here, env), *isolation.lasting_leaks(here, env)]
    for workspace in workspaces.open_in(caller.db, caller.repo.key):
        if checkout := workspace.checkout:
            found += isolation.lasting_leaks(checkout, env)
    if found:
        for each in {leak.what: leak for leak in found}.values():
            yield Check(
                "environment", WARNING, f"{each.what} leads to {each.owner.path}", each.cure
            )
    elif leak := next(isolation.leaks(_imagined_workspace(here), env), None):
        detail = f"{leak.what} leads to this checkout, also from a workspace"
        remedy = "pcc redirects `land`, set-up and its agents. Deactivate it to test there by hand."
        yield Check("environment", WARNING, detail, remedy)
    else:
        yield Check("environment", OK, "nothing leads to another checkout's code")


def _imagined_workspace(here: Checkout) -> Checkout:
    return here._replace(path=f"{here.path}-workspace")
