"""Give each agent a checkout of its own, and keep what it leaves there."""

import sys

COLUMNS = {
    "session": ("name", "status", "activity_since", "branch", "port", "duration_seconds", "path"),
    "workspace": (
        "name",
        "state",
        "reason",
        "operation",
        "target",
        "ahead",
        "behind",
        "dirty",
        "disk_bytes",
        "active_at",
        "path",
        "about",
    ),
    "event": ("id", "at", "kind", "from", "to", "text"),
    "file_diff": ("status", "added", "removed", "path"),
    "stats": (
        "repo",
        "sessions",
        "most_at_once",
        "total_seconds",
        "median_seconds",
        "worktrees_made",
        "worktrees_cleaned",
    ),
}


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        from pcc_common import hooks
        from pcc_session.inbox import hook

        hooks.serve("session", hook.handle)

    from pcc_common import cli
    from pcc_session.launch import agent_process

    failure = (
        agent_process.OUR_FAILURE if cli.called_verb() in ("run", "resume", "claude") else None
    )
    cli.main(cli.Tool("pcc-session", "pcc_session", __doc__), COLUMNS, failure=failure)


if __name__ == "__main__":
    main()
