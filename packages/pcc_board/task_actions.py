"""The buttons that start, repair and stop tasks and supervised agents."""

import tempfile

from starlette.responses import Response

from pcc_board import forms, sources
from pcc_board.feed import Feed
from pcc_board.forms import Fields
from pcc_board.rendering import said
from pcc_common.output import Record
from pcc_common.overview.work_rows import is_active
from pcc_common.system import children, log
from pcc_common.tools import Reply, Sibling

_PATIENCE = 15
"""How long a repair is watched for a refusal. One that a live agent does has no task to show."""


async def _task(feed: Feed, *args: str, stdin: str = "") -> list[Record]:
    return await sources.records("task", *args, directory=feed.directory, stdin=stdin)


async def start(fields: Fields, feed: Feed) -> Response:
    flags = forms.options(fields, "name", "agent", "command", "budget", "after", "base")
    flags += forms.switches(fields, "land")
    prompt = fields.get("text", "")
    (task,) = await _task(feed, "run", "--detach", "--prompt-file=-", *flags, stdin=prompt)
    return said(f"{task['name']} is queued.")


async def retry(fields: Fields, feed: Feed) -> Response:
    subject = forms.subject(fields)
    which = ["--all"] if subject == "all" else ["--", subject]
    if not (queued := await _task(feed, "retry", "--detach", *which)):
        return said("There is nothing to retry.", 409)
    return said(f"Queued again: {log.listed(task['name'] for task in queued)}.")


async def repair(fields: Fields, feed: Feed) -> Response:
    """Start a repair that outlives the board, and answer once it has begun or been refused."""
    subject = forms.subject(fields)
    flags = [*forms.switches(fields, "land"), *forms.options(fields, "agent", "command")]
    argv = Sibling("task", used_by=__name__).argv("repair", "--json", *flags, "--", subject)

    def has_begun() -> bool:
        tasks = feed.records.get("tasks", [])
        return any(task["repair_of"] == subject and is_active(task) for task in tasks)

    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        child = children.start(argv, cwd=feed.directory, stdout=out, stderr=err, place="session")
        await feed.wait(lambda: child.poll() is not None or has_begun(), _PATIENCE)
        if child.poll() is None:
            return said("The repair has begun. It goes on if the board is closed.")
        out.seek(0)
        err.seek(0)
        reply = Reply.parse(child.returncode, out.read(), err.read())
    if reply.error:
        raise reply.error
    task = reply.records[-1]
    if reply.status:
        reason = task["reason"] or task["landing_reason"]
        return said(f"{task['name']} is not mended: {reason}", 409)
    return said(f"{task['name']} is repaired.")


async def kill(fields: Fields, feed: Feed) -> Response:
    *_, task = await _task(feed, "kill", "--", forms.subject(fields))
    if task["status"] == "killed":
        return said(f"{task['name']} is stopped.")
    return said(f"{task['name']} had already ended: {task['status'].replace('_', ' ')}.")


async def prompt(fields: Fields, feed: Feed) -> Response:
    command = ("send", "--prompt-file=-", "--", forms.subject(fields))
    (it,) = await _task(feed, *command, stdin=fields.get("text", ""))
    return said(f"It is {it['name']}'s next prompt.")


async def rest(fields: Fields, feed: Feed) -> Response:
    (it,) = await _task(feed, "stop", "--", forms.subject(fields))
    if it["state"] == "failed":
        return said(f"{it['name']} had already failed: {it['error']}")
    return said(f"{it['name']} is stopped.")


async def restart(fields: Fields, feed: Feed) -> Response:
    (it,) = await _task(feed, "start", "--", forms.subject(fields))
    if it["state"] == "failed":
        return said(f"{it['name']} failed again: {it['error']}", 409)
    return said(f"{it['name']} is starting again.")
