"""What an action is given, and how it reads that."""

from collections.abc import Awaitable, Callable

from starlette.responses import Response

from pcc_board.feed import Feed
from pcc_common.errors import UsageError

Fields = dict[str, str]
Action = Callable[[Fields, Feed], Awaitable[Response]]


def subject(fields: Fields) -> str:
    """Return the id that a form acts on. With a name, a stale page could act on new work."""
    if fields.get("subject", "") in ("", "-"):
        raise UsageError("the action names nothing to act on. Load the page again.")
    return fields["subject"]


def switches(fields: Fields, *names: str) -> list[str]:
    """Return a flag for each of the checkboxes NAMES that is ticked."""
    return [f"--{name}" for name in names if name in fields]


def options(fields: Fields, *names: str) -> list[str]:
    """Return an option for each of the fields NAMES that is filled in."""
    return [f"--{name}={text}" for name in names if (text := fields.get(name, "").strip())]
