"""The second step of a landing: test the candidate commit."""

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.system import log
from pcc_merge.landing import testing, workspace_for_tests
from pcc_merge.landing.outcomes import TESTS_FAILED, Outcome


def verify(caller: Caller, test: str, outcome: Outcome, commit: str) -> Outcome:
    """Run TEST on COMMIT, and return OUTCOME with the verdict added."""
    log.say(f"testing {outcome.name} on {outcome.target}.")
    try:
        checkout = workspace_for_tests.prepare(caller, outcome.target, commit)
    except PccError as error:
        if error.code != "setup_failed":
            raise
        return outcome._replace(status=TESTS_FAILED, reason=str(error))
    verdict = testing.run(caller, checkout, test, outcome.name)
    if edited := workspace_for_tests.tidy(checkout):
        log.say(f"the tests changed {log.listed(edited)}. Those changes do not land.")
    outcome = outcome._replace(log=verdict.log, output=verdict.output)
    if not verdict.failure:
        return outcome
    reason = f"the tests {verdict.failure} on the combined result. See {verdict.log}"
    return outcome._replace(status=TESTS_FAILED, reason=reason)
