"""The tables that only pcc-session uses."""

from pcc_common.state.store import Schema

SCHEMA = Schema(
    "session",
    (
        """
        CREATE TABLE port_leases (
            path TEXT PRIMARY KEY, port INTEGER NOT NULL, used_at REAL NOT NULL
        );
        CREATE TABLE conversations (
            id TEXT PRIMARY KEY, session TEXT NOT NULL, directory TEXT NOT NULL,
            transcript TEXT NOT NULL, seen_at REAL NOT NULL
        );
        CREATE INDEX conversations_by_session ON conversations (session);
        """,
        "CREATE INDEX IF NOT EXISTS events_by_age ON events (at)",
    ),
)
