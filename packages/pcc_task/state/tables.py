"""The tables of tasks."""

from pcc_common.state.store import Schema

SCHEMA = Schema(
    "task",
    (
        """
        CREATE TABLE tasks (
            id TEXT PRIMARY KEY, repo TEXT NOT NULL, name TEXT NOT NULL, batch TEXT NOT NULL,
            title TEXT NOT NULL, agent TEXT NOT NULL, status TEXT NOT NULL,
            created_at REAL NOT NULL, provider TEXT, rate REAL NOT NULL, budget REAL,
            stage TEXT, stop TEXT, outcome TEXT, reason TEXT, fault TEXT, fault_status INTEGER,
            workspace TEXT,
            base TEXT, box TEXT, isolation TEXT,
            box_base TEXT, box_since REAL, box_until REAL, started_at REAL,
            agent_since REAL, timeout REAL, ended_at REAL, exit_code INTEGER, summary TEXT,
            reserved REAL NOT NULL, agent_cost REAL NOT NULL, path TEXT, branch TEXT, tip TEXT,
            files INTEGER, flagged TEXT NOT NULL, reported INTEGER NOT NULL,
            expired INTEGER NOT NULL
        );
        CREATE INDEX tasks_by_repo ON tasks (repo, ended_at);
        CREATE INDEX tasks_by_batch ON tasks (batch);
        CREATE INDEX tasks_by_start ON tasks (started_at);
        """,
        """
        ALTER TABLE tasks ADD COLUMN git_user TEXT;
        ALTER TABLE tasks ADD COLUMN git_email TEXT;
        ALTER TABLE tasks ADD COLUMN granted TEXT;
        ALTER TABLE tasks ADD COLUMN estimate REAL;
        """,
        """
        ALTER TABLE tasks ADD COLUMN after TEXT NOT NULL DEFAULT '{}';
        ALTER TABLE tasks ADD COLUMN land INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN landing TEXT;
        ALTER TABLE tasks ADD COLUMN landing_reason TEXT;
        ALTER TABLE tasks ADD COLUMN landing_at REAL;
        ALTER TABLE tasks ADD COLUMN repairs INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN repair_of TEXT;
        ALTER TABLE tasks ADD COLUMN has_prompt INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN notified INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN launches INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN stalls INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN waited REAL NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN paused_at REAL;
        ALTER TABLE tasks ADD COLUMN paused_until REAL;
        ALTER TABLE tasks ADD COLUMN box_paused REAL NOT NULL DEFAULT 0;
        ALTER TABLE tasks ADD COLUMN box_paused_at REAL;
        ALTER TABLE tasks ADD COLUMN conversation TEXT;
        CREATE TABLE task_pool_claims (box TEXT PRIMARY KEY, task TEXT NOT NULL);
        INSERT OR IGNORE INTO task_pool_claims SELECT box, id FROM tasks
            WHERE box IS NOT NULL AND stage IS NOT NULL;
        """,
    ),
    paths={"tasks": ("path",)},
    watched=("tasks",),
)
