"""What the buttons do. Each runs the tool that owns the action, and says what that answered."""

from collections.abc import Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from pcc_board.rendering import said
from pcc_board.sources import records
from pcc_common.errors import UsageError
from pcc_common.system import wording

Fields = dict[str, str]


async def perform(request: Request) -> Response:
    if not (action := _ACTIONS.get(request.path_params["name"])):
        raise HTTPException(404)
    async with request.form(max_files=0) as form:
        fields = {name: plain(str(value)) for name, value in form.items()}
    return await action(fields, request.state.feed.directory)


def plain(text: str) -> str:
    """Turn a form's text into what a command takes."""
    return text.replace("\r\n", "\n").replace("\0", "\N{REPLACEMENT CHARACTER}")


def _subject(fields: Fields) -> str:
    """Return the id that a form acts on. With a name, a stale page could act on new work."""
    if fields.get("subject", "") in ("", "-"):
        raise UsageError("the action names nothing to act on. Load the page again.")
    return fields["subject"]


async def _message(fields: Fields, directory: str) -> Response:
    command = ("send", "--no-session", f"--to={_subject(fields)}", "-")
    sent = await records("session", *command, directory=directory, stdin=fields.get("text", ""))
    if not sent:
        return said("No session is running, so nobody got it.", 409)
    return said(f"Sent to {', '.join(event['to'] for event in sent)}.")


async def _prompt(fields: Fields, directory: str) -> Response:
    command = ("send", "--prompt-file=-", "--", _subject(fields))
    (it,) = await records("task", *command, directory=directory, stdin=fields.get("text", ""))
    return said(f"It is {it['name']}'s next prompt.")


async def _handback(fields: Fields, directory: str) -> Response:
    note = [f"--note={fields['note']}"] if fields.get("note") else []
    ended = await records("sandbox", "handback", *note, "--", _subject(fields), directory=directory)
    return said(f"{ended[0]['name']} is back with its agent.")


async def _land(fields: Fields, directory: str) -> Response:
    flags = [f"--{flag}" for flag in ("accept", "no-test", "squash") if flag in fields]
    if message := fields.get("commit", "").strip():
        flags.append(f"--commit={message}")
    found = await records("merge", "land", *flags, "--", _subject(fields), directory=directory)
    if not found:
        return said("It has no work to land.", 409)
    landing = found[-1]
    if landing["status"] != "landed":
        reason = landing["reason"] or landing["status"].replace("_", " ")
        return said(f"{landing['name']} did not land: {reason}", 409, output=landing["output"])
    return said(f"{landing['name']} landed on {landing['target']}. {landing['reason'] or ''}")


async def _discard(fields: Fields, directory: str) -> Response:
    (gone,) = await records("session", "discard", "--", _subject(fields), directory=directory)
    return said(f"{gone['name']} is discarded.", undo={"action": "restore", "subject": gone["id"]})


def _simply(tool: str, verb: str, outcome: str) -> Callable[[Fields, str], Awaitable[Response]]:
    async def act(fields: Fields, directory: str) -> Response:
        found = await records(tool, verb, "--", _subject(fields), directory=directory)
        return said(outcome.format_map(found[-1]) if found else "There was nothing to do.")

    return act


async def _radar(_: Fields, directory: str) -> Response:
    count = len(await records("merge", "radar", directory=directory))
    return said(
        f"The radar found {wording.counted(count, 'conflict') if count else 'no conflicts'}."
    )


_ACTIONS = {
    "message": _message,
    "land": _land,
    "discard": _discard,
    "restore": _simply("session", "restore", "{name} is back."),
    "stop": _simply("session", "stop", "{name} is stopped."),
    "kill": _simply("task", "kill", "{name} is stopped."),
    "prompt": _prompt,
    "rest": _simply("task", "stop", "{name} is stopped."),
    "restart": _simply("task", "start", "{name} is starting again."),
    "handback": _handback,
    "radar": _radar,
}
