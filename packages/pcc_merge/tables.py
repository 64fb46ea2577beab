"""What pcc-merge keeps in the store."""

from pcc_common.caller import Caller
from pcc_common.state import store

SCHEMA = store.Schema(
    "merge",
    (
        """
        CREATE TABLE radar_runs (repo TEXT PRIMARY KEY, at REAL NOT NULL, hits TEXT NOT NULL);
        CREATE TABLE rebase_intents (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, path TEXT NOT NULL, branch TEXT,
            saved TEXT NOT NULL, old TEXT NOT NULL, new TEXT NOT NULL, files TEXT NOT NULL,
            workspace TEXT, base TEXT, target TEXT
        );
        CREATE TABLE landings (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, workspace TEXT NOT NULL, target TEXT NOT NULL,
            tip TEXT NOT NULL, previous TEXT NOT NULL, result TEXT NOT NULL, state TEXT NOT NULL,
            at REAL NOT NULL, earlier_tip TEXT, earlier_commit TEXT
        );
        CREATE INDEX landings_by_repo ON landings (repo, state);
        """,
    ),
    paths={"radar_runs": (), "rebase_intents": ("id", "path"), "landings": ()},
    watched=("radar_runs",),
)


def of(caller: Caller) -> store.Store:
    return caller.db.require(SCHEMA)
