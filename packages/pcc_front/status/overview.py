"""What the tools last stored about a repository, asked side by side."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import sessions, workspaces
from pcc_common.vcs import repos
from pcc_front.routing.forwarding import sibling

_TASKS = ("task", "list")
_QUESTIONS = (
    ("session", "list"),
    ("session", "workspaces"),
    _TASKS,
    ("merge", "radar", "--cached"),
    ("merge_watch", "pulls"),
    ("review", "list", "--state=open"),
)


class Overview(NamedTuple):
    root: str
    records: list[Record]
    problems: list[PccError]
    """A tool that fails does not hide what the others know."""


def roots(caller: Caller) -> list[str]:
    """The caller's repository; outside one, every repository where something is open."""
    if caller.in_repository:
        return [caller.repo.root]
    keys = {s.repo for s in sessions.unended(caller.db) if s.is_live}
    keys |= {w.repo for w in workspaces.unended(caller.db) if w.is_open}
    return sorted(repos.known_as(key).root for key in keys if os.path.isdir(key))


def gather(root: str, *, tasks_only: bool = False) -> Overview:
    questions = [_TASKS] if tasks_only else _QUESTIONS
    with ThreadPoolExecutor(len(questions)) as pool:
        replies = list(pool.map(lambda q: sibling(q[0]).ask(*q[1:], directory=root), questions))
    records = [record for reply in replies for record in reply.records]
    problems = {str(reply.error): reply.error for reply in replies if reply.error}
    return Overview(root, records if tasks_only else _current(records), list(problems.values()))


def _current(records: list[Record]) -> list[Record]:
    """Less the tasks and pull requests whose work has left this machine's checkouts."""
    open_ = [record for record in records if record["type"] in ("session", "workspace")]
    paths, branches = {r["path"] for r in open_}, {r["branch"] for r in open_}

    def is_current(record: Record) -> bool:
        if record["type"] == "task":
            return record["status"] in ("queued", "running") or record["path"] in paths
        if record["type"] == "pull_request":
            return record["state"] in ("open", "draft") or record["branch"] in branches
        return True

    return list(filter(is_current, records))
