"""Landing from the board. A dialog lists the work, and `land --at` takes nothing else."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response

from pcc_board import forms, sources, work
from pcc_board.feed import Feed
from pcc_board.forms import Fields
from pcc_board.refusals import in_our_words
from pcc_board.rendering import page, said
from pcc_common.errors import Refused, UsageError
from pcc_common.output import Record
from pcc_common.system import log, wording

_SENT = "pr_open"
_READY = "ready:"
"""Begins the name of a workspace's checkbox, whose value is the commit that was shown."""
_WAYS_ROUND = {
    "held": "accept",
    "findings": "accept",
    "template_files": "accept",
    "carries": "carry",
}
"""The checkbox that gets past a refusal of each code."""


async def dialog(request: Request) -> Response:
    """Draw the Land dialog for the work as it is now. `shown` is a page's first `at`."""
    feed: Feed = request.state.feed
    subject = ("--", request.path_params["id"])
    listed, files = await asyncio.gather(
        sources.records("session", "workspaces", *subject, directory=feed.directory),
        sources.records("session", "diff", "--stat", *subject, directory=feed.directory),
    )
    if not listed:
        raise Refused("it has already landed, or been discarded.")
    (workspace,) = listed
    at = files[0]["at"] if files else workspace["tip"]
    found = work.named(workspace["id"], work.current(feed, workspace))
    return page(
        request,
        "land_dialog",
        workspace=workspace,
        files=files,
        at=at,
        has_changed=request.query_params.get("shown", at) != at,
        way_round=_WAYS_ROUND.get(found.row.failure.get("code", "")) if found else None,
    )


async def dialog_for_ready(request: Request) -> Response:
    every = work.of(work.current(request.state.feed))
    rows = [one.row for one in every if one.row.is_ready]
    return page(request, "land_ready_dialog", rows=rows, prefix=_READY)


async def land(fields: Fields, feed: Feed) -> Response:
    flags = forms.switches(fields, "accept", "carry", "no-test", "squash")
    flags += forms.options(fields, "commit", "at")
    command = ("land", *flags, "--", forms.subject(fields))
    if not (found := await sources.records("merge", *command, directory=feed.directory)):
        return said("It has no work to land.", 409)
    landing = found[-1]
    if landing["status"] == "landed":
        return said(f"{landing['name']} landed on {landing['target']}. {landing['reason'] or ''}")
    if landing["status"] == _SENT:
        return said(_why_not(landing))
    output = wording.without_escapes(landing["output"] or "")
    return said(_why_not(landing), 409, output=output, reveal=_WAYS_ROUND.get(landing["code"]))


async def land_ready(fields: Fields, feed: Feed) -> Response:
    shown = {n.removeprefix(_READY): at for n, at in fields.items() if n.startswith(_READY)}
    if not shown:
        raise UsageError("nothing is ticked. Tick the work that is to land.")
    flags = [*forms.switches(fields, "batch", "no-test"), *(f"--at={at}" for at in shown.values())]
    reply = await sources.ask("merge", "land", *flags, "--", *shown, directory=feed.directory)
    if reply.error and not reply.records:
        raise reply.error
    landed = [one["name"] for one in reply.records if one["status"] == "landed"]
    lines = [f"{log.listed(landed) or 'Nothing'} landed."]
    lines += [_why_not(one) for one in reply.records if one["status"] != "landed"]
    lines += [str(reply.error)] if reply.error else []
    sent = sum(one["status"] == _SENT for one in reply.records)
    # The dialog's list is out of date by now, so it closes either way.
    return said("\n".join(lines), 200 if len(landed) + sent == len(shown) else 409, done=True)


def _why_not(landing: Record) -> str:
    reason = landing["reason"] or landing["status"].replace("_", " ")
    fate = "has a pull request" if landing["status"] == _SENT else "did not land"
    return f"{landing['name']} {fate}: {in_our_words(reason)}"
