"""Finding work by its name in every repository that the store knows."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.vcs import repos


class Work(NamedTuple):
    """A workspace, or a live session that has none."""

    repo: str
    name: str
    id: str
    state: str
    since: float
    branch: str | None


def open_work(db: Store) -> list[Work]:
    """Return the open workspaces and the live sessions of every repository."""
    live = {session.address: session for session in sessions.unended(db) if session.is_live}
    found = []
    for w in workspaces.unended(db):
        session = live.pop(w.id, None)
        if w.is_open and not w.name.startswith(workspaces.SCRATCH):
            state = session.activity if session else workspaces.PARKED
            since = session.activity_since if session else w.created_at
            found.append(Work(w.repo, w.name, w.id, state, since, w.branch))
    found += [Work(s.repo, s.name, s.id, s.activity, s.activity_since, None) for s in live.values()]
    return [work for work in found if os.path.isdir(work.repo)]


def ended_work(db: Store) -> list[Work]:
    """Return the landed and discarded workspaces of every repository."""
    return [
        Work(w.repo, w.name, w.id, w.state, w.ended_at or 0, None)
        for w in workspaces.ended(db)
        if w.state != workspaces.SPARE and os.path.isdir(w.repo)
    ]


def repository_of(db: Store, names: Iterable[str]) -> repos.Repo | None:
    """Return the one repository that has work by these NAMES, or None if none has.

    Open work comes before ended work of the same name.
    """
    open_, keys = open_work(db), {}
    for name in names:
        found = _repositories(open_, name) or _repositories(ended_work(db), name)
        if found[1:]:
            raise _ambiguous(f"{name} is the name of work in", found)
        keys.update(dict.fromkeys(found))
    if len(keys) > 1:
        raise _ambiguous("these names are of work in", list(keys))
    return next(map(repos.known_as, keys), None)


def _repositories(work: list[Work], name: str) -> list[str]:
    return sorted({one.repo for one in work if name in (one.name, one.id)})


def _ambiguous(opening: str, keys: list[str]) -> UsageError:
    roots = " and in ".join(repos.known_as(key).root for key in keys)
    return UsageError(f"{opening} {roots}. Choose the repository with -C.", code="ambiguous")
