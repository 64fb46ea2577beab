import sqlite3

from pcc_claim import arguments, holders, staged
from pcc_claim.claims import EXCLUSIVE
from pcc_claim.effective_claims import ClaimView
from pcc_claim.settings import ENFORCE
from pcc_common import errors, hooks
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.system import log


@verb
@arguments.holder_option
def pre_commit(caller: Caller, acting_as: str | None) -> Answer:
    """Check the staged files, as git's pre-commit hook.

    The status is 1 only if another's exclusive claim blocks one. Other claims are warned of.

    Example: pcc-claim pre-commit
    """
    try:
        is_blocked = _check(Caller(caller.directory, patience=hooks.PATIENCE), acting_as)
    except (errors.PccError, sqlite3.Error, OSError) as error:
        # A fault of ours must not keep anyone from committing.
        log.fault("pre-commit hook", error)
        log.say(f"claims were not checked: {errors.explain(error)}")
        return Answer()
    if is_blocked:
        log.say(
            "the commit is refused. Leave those files out, ask their holder, "
            "or free them with `pcc claim release --force PATH`."
        )
    return Answer(yes=not is_blocked)


def _check(caller: Caller, acting_as: str | None) -> bool:
    if (enforce := caller.config.get(ENFORCE)) == "off":
        return False
    survey, me = ClaimView(caller), holders.calling(caller, acting_as)
    is_blocked = False
    for file in map(survey.paths.file, staged.paths(caller.checkout)):
        for held in survey.conflicts(file, survey.others(file, me), caller.checkout.path):
            blocks = enforce == "block" and held.mode == EXCLUSIVE
            log.say(("" if blocks else "warning: ") + held.describe(file))
            is_blocked |= blocks
    return is_blocked
