"""The lock that lets one command at a time land in a repository."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pcc_common.caller import Caller
from pcc_common.system import locks, log
from pcc_merge.landing import finalize
from pcc_merge.rebasing import switch
from pcc_merge.verifying.verifier import end_strays


@contextmanager
def landing_lock(caller: Caller, *, recover: bool) -> Iterator[None]:
    """Take the landing lock and, with RECOVER, finish any landing that was interrupted."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locks.hold("land", caller.repo.key, timeout=1))
        except locks.Busy:
            log.say("waiting for another `land` in this repository.")
            stack.enter_context(locks.hold("land", caller.repo.key))
        end_strays(caller)
        if recover:
            switch.recover(caller)
            finalize.recover(caller)
        yield
