"""The tool's tables, and how long their rows are kept."""

import json

from pcc_common.caller import Caller
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Schema, Store

SCHEMA = Schema(
    "merge_watch",
    (
        """
        CREATE TABLE merge_subscriptions (
            repo TEXT NOT NULL, branch TEXT NOT NULL, target TEXT NOT NULL, address TEXT NOT NULL,
            created_at REAL NOT NULL, PRIMARY KEY (repo, branch, target, address)
        );
        CREATE TABLE merge_watches (
            repo TEXT NOT NULL, branch TEXT NOT NULL, target TEXT NOT NULL, workspace TEXT NOT NULL,
            since REAL NOT NULL, seen TEXT, tip TEXT, own INTEGER NOT NULL, checked TEXT NOT NULL,
            merged INTEGER NOT NULL, gone_at REAL, pull TEXT, pull_at REAL,
            PRIMARY KEY (repo, branch, target, workspace)
        );
        CREATE TABLE merge_targets (
            repo TEXT NOT NULL, ref TEXT NOT NULL, tip TEXT NOT NULL, PRIMARY KEY (repo, ref)
        );
        CREATE TABLE merges (
            id INTEGER PRIMARY KEY AUTOINCREMENT, repo TEXT NOT NULL, branch TEXT NOT NULL,
            target TEXT NOT NULL, name TEXT, source_commit TEXT NOT NULL,
            target_commit TEXT NOT NULL, target_ref TEXT NOT NULL, how TEXT NOT NULL,
            merged_by TEXT NOT NULL, merged_at TEXT NOT NULL, detected_at REAL NOT NULL,
            printed INTEGER NOT NULL DEFAULT 0,
            UNIQUE (repo, branch, target, source_commit),
            UNIQUE (repo, branch, target, target_commit)
        );
        """,
        "ALTER TABLE merge_watches ADD COLUMN pull_status TEXT NOT NULL DEFAULT '[]';",
    ),
    paths={"merge_subscriptions": (), "merge_watches": (), "merge_targets": (), "merges": ()},
    watched=("merge_watches",),
)

_PRUNING = (
    """DELETE FROM merge_subscriptions AS s WHERE repo = :repo AND (
        EXISTS (SELECT 1 FROM merge_watches w
            WHERE (w.repo, w.branch, w.target, w.workspace) = (s.repo, s.branch, s.target, '')
            AND gone_at < :before)
        OR address != '' AND address NOT IN (SELECT value FROM json_each(:addresses)))""",
    """DELETE FROM merge_watches WHERE repo = :repo AND CASE workspace
        WHEN '' THEN (repo, branch, target) NOT IN
            (SELECT repo, branch, target FROM merge_subscriptions)
        ELSE workspace NOT IN (SELECT value FROM json_each(:workspaces)) END""",
    # While a branch is watched, its row here is what keeps its merge from being told again.
    """DELETE FROM merges WHERE repo = :repo AND detected_at < :before AND (branch, target) NOT IN
        (SELECT branch, target FROM merge_watches WHERE repo = :repo AND gone_at IS NULL)""",
)


def store(caller: Caller) -> Store:
    return caller.db.require(SCHEMA)


def prune(db: Store, repo_key: str, before: float) -> None:
    with db.transaction():
        known = workspaces.all_in(db, repo_key)
        addresses = workspaces.ids_since(db, before) | sessions.addresses_since(db, before)
        values = {"repo": repo_key, "before": before, "addresses": json.dumps([*addresses])}
        values["workspaces"] = json.dumps([workspace.id for workspace in known])
        for statement in _PRUNING:
            db.execute(statement, values)


def known_repositories(db: Store) -> list[str]:
    own = db.execute("SELECT repo FROM merge_subscriptions UNION SELECT repo FROM merges")
    keys = {key for (key,) in own} | workspaces.repo_keys(db)
    return sorted(keys | {session.repo for session in sessions.unended(db)})


def scope(caller: Caller, everywhere: bool) -> list[str]:
    """Return the keys of the repositories that a verb covers."""
    if everywhere or not caller.in_repository:
        return known_repositories(store(caller))
    return [caller.repo.key]
