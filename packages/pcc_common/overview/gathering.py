"""Asking the tools, side by side, what they last stored about a repository."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.tools import Sibling
from pcc_common.vcs import repos


class Question(NamedTuple):
    command: str
    """A tool and its words."""
    owner: str
    """The schema that holds the answer. While it has no tables, nobody need be asked."""


TASKS = Question("task list", "task")
QUESTIONS = (
    Question("session list", "common"),
    Question("session workspaces --found", "common"),
    TASKS,
    Question("merge radar --cached", "merge"),
    Question("merge landings --standing --now", "merge"),
    Question("merge_watch pulls", "merge_watch"),
    Question("review list --state=open", "review"),
    Question("task status", "supervisor"),
    Question("sandbox takeovers", "sandbox_takeovers"),
)
"""All that `attention.of` and `work_rows.of` read."""


class Gathered(NamedTuple):
    records: list[Record]
    problems: list[PccError]
    """A tool that fails does not hide what the others know."""


def roots(caller: Caller) -> list[str]:
    """Return the caller's repository; outside one, every repository where something is open."""
    if caller.in_repository:
        return [caller.repo.root]
    keys = {s.repo for s in sessions.unended(caller.db) if s.is_live}
    keys |= {w.repo for w in workspaces.unended(caller.db) if w.is_open}
    return sorted(repos.known_as(key).root for key in keys if os.path.isdir(key))


def gather(
    db: Store, root: str, questions: Sequence[Question] = QUESTIONS, *, used_by: str
) -> Gathered:
    asked = [one.command.split() for one in questions if db.has_tables_of(one.owner)]
    with ThreadPoolExecutor(len(questions)) as pool:
        replies = list(
            pool.map(lambda w: Sibling(w[0], used_by=used_by).ask(*w[1:], directory=root), asked)
        )
    problems = {str(reply.error): reply.error for reply in replies if reply.error}
    return Gathered([r for reply in replies for r in reply.records], list(problems.values()))
