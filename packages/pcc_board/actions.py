"""What the buttons do. Each runs the tool that owns the action, and says what that answered."""

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from pcc_board import forms, landing, task_actions
from pcc_board.feed import Feed
from pcc_board.forms import Action, Fields
from pcc_board.refusals import in_our_words
from pcc_board.rendering import said
from pcc_board.sources import records
from pcc_common.errors import PccError
from pcc_common.system import wording

_STOPS = {
    "stopped": "{name} is stopped.",
    "left_running": (
        "{name}'s session has ended, but pcc did not start its agent (pid {pid}) or cannot reach "
        "it, so that still runs. End it in its terminal."
    ),
    "cleared": "{name}'s agent was dead, and its session is cleared.",
    "already_ended": "{name} had already ended.",
}


async def perform(request: Request) -> Response:
    if not (action := _ACTIONS.get(request.path_params["name"])):
        raise HTTPException(404)
    async with request.form(max_files=0) as form:
        fields = {name: plain(str(value)) for name, value in form.items()}
    try:
        return await action(fields, request.state.feed)
    except PccError as error:
        raise type(error)(in_our_words(str(error)), code=error.code) from None


def plain(text: str) -> str:
    """Turn a form's text into what a command takes."""
    return text.replace("\r\n", "\n").replace("\0", "\N{REPLACEMENT CHARACTER}")


async def _message(fields: Fields, feed: Feed) -> Response:
    command = ("send", "--no-session", f"--to={forms.subject(fields)}", "-")
    text = fields.get("text", "")
    if not (sent := await records("session", *command, directory=feed.directory, stdin=text)):
        return said("No session is running, so nobody got it.", 409)
    waits = (f" It waits for {e['to']}: {e['waits_because']}." for e in sent if e["waits_because"])
    return said(f"Sent to {', '.join(event['to'] for event in sent)}.{''.join(waits)}")


async def _stop(fields: Fields, feed: Feed) -> Response:
    (it,) = await records("session", "stop", "--", forms.subject(fields), directory=feed.directory)
    return said(_STOPS[it["outcome"]].format_map(it), stays=it["outcome"] == "left_running")


async def _handback(fields: Fields, feed: Feed) -> Response:
    command = ("handback", *forms.options(fields, "note"), "--", forms.subject(fields))
    ended = await records("sandbox", *command, directory=feed.directory)
    return said(f"{ended[0]['name']} is back with its agent.")


async def _discard(fields: Fields, feed: Feed) -> Response:
    command = ("discard", "--", forms.subject(fields))
    (gone,) = await records("session", *command, directory=feed.directory)
    if gone["state"] == "landed":
        return said(f"{gone['name']} has landed, so no work was discarded.")
    return said(f"{gone['name']} is discarded.", undo={"action": "restore", "subject": gone["id"]})


async def _restore(fields: Fields, feed: Feed) -> Response:
    command = ("restore", *forms.options(fields, "name"), "--", forms.subject(fields))
    (back,) = await records("session", *command, directory=feed.directory)
    return said(f"{back['name']} is back.")


async def _radar(_: Fields, feed: Feed) -> Response:
    feed.doubt()
    files = {one["path"] for one in await records("merge", "radar", directory=feed.directory)}
    found = f"conflicts in {wording.counted(len(files), 'file')}" if files else "no conflicts"
    return said(f"The radar found {found}.")


_ACTIONS: dict[str, Action] = {
    "message": _message,
    "stop": _stop,
    "discard": _discard,
    "restore": _restore,
    "handback": _handback,
    "radar": _radar,
    "land": landing.land,
    "land-ready": landing.land_ready,
    "task": task_actions.start,
    "retry": task_actions.retry,
    "repair": task_actions.repair,
    "kill": task_actions.kill,
    "prompt": task_actions.prompt,
    "rest": task_actions.rest,
    "restart": task_actions.restart,
}
