"""Who is working in a checkout."""

from pcc_common.caller import Caller
from pcc_common.errors import PccError, Refused
from pcc_common.state import sessions
from pcc_common.state.sessions import Session
from pcc_common.vcs import git
from pcc_common.vcs.repos import Checkout


def of(caller: Caller, checkout: Checkout) -> list[Session]:
    return [s for s in sessions.live(caller.db, checkout.repo.key) if s.path == checkout.path]


def others(caller: Caller, checkout: Checkout) -> list[Session]:
    """Return the live sessions in CHECKOUT, but for the caller's own."""
    found = of(caller, checkout)
    return [session for session in found if not caller.session or session.id != caller.session.id]


def require_no_others(caller: Caller, checkout: Checkout) -> None:
    if found := others(caller, checkout):
        raise Refused(
            f"the session {found[0].name} is live in it, and only that session may change it. "
            "Ask it to, or wait until it ends."
        )


def require_at_rest(checkout: Checkout, where: str = "it", error: type[PccError] = Refused) -> None:
    if checkout.operation:
        raise error(f"a {checkout.operation} is under way in {where}. Finish or abort that first.")


def require_merged(checkout: Checkout) -> None:
    """Refuse unmerged files, which `git stash pop` leaves with no operation under way."""
    if git.fields(checkout.path, "ls-files", "-z", "--unmerged"):
        raise Refused("it has unmerged files. Resolve them and `git add` them first.")
