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
        """
        ALTER TABLE landings ADD COLUMN batch TEXT;
        CREATE TABLE undone_landings (
            repo TEXT NOT NULL, workspace TEXT NOT NULL, name TEXT NOT NULL, result TEXT NOT NULL
        );
        CREATE TABLE landing_attempts (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, workspace TEXT NOT NULL, at REAL NOT NULL,
            outcome TEXT NOT NULL, uncommitted TEXT NOT NULL
        );
        CREATE INDEX landing_attempts_by_workspace ON landing_attempts (repo, workspace);
        CREATE INDEX landing_attempts_by_age ON landing_attempts (at);
        CREATE TABLE landing_verdicts (
            repo TEXT NOT NULL, tested TEXT NOT NULL, method TEXT NOT NULL, target TEXT NOT NULL,
            at REAL NOT NULL, log TEXT, failure TEXT, output TEXT,
            PRIMARY KEY (repo, tested, method)
        );
        CREATE TABLE landing_progress (
            repo TEXT NOT NULL, process TEXT NOT NULL, entries TEXT NOT NULL,
            PRIMARY KEY (repo, process)
        );
        """,
        """
        CREATE TABLE pull_pushes (
            repo TEXT NOT NULL, workspace TEXT NOT NULL, tip TEXT NOT NULL, head TEXT NOT NULL,
            flags TEXT NOT NULL, search_path TEXT NOT NULL, PRIMARY KEY (workspace, head)
        );
        """,
    ),
    paths={
        "radar_runs": (),
        "rebase_intents": ("id", "path"),
        "landings": (),
        "undone_landings": (),
        "landing_attempts": (),
        "landing_verdicts": (),
        "landing_progress": (),
        "pull_pushes": (),
    },
    watched=("radar_runs", "landing_attempts", "landing_verdicts", "landing_progress"),
)


def of(caller: Caller) -> store.Store:
    return caller.db.require(SCHEMA)
