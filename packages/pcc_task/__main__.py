"""Have agents work unattended in boxes, and bring each one's work home to a branch."""

COLUMNS = {
    "task": (
        "name",
        "status",
        "stage",
        "landing",
        "repair_of",
        "provider",
        "duration_seconds",
        "cost_usd",
        "files",
        "reason",
    ),
    "repair": ("name", "cause", "status", "how", "cost_usd", "diff", "reason"),
    "supervisor": ("name", "state", "agent", "queued", "open_reviews", "path", "error"),
    "task_download": ("name", "path", "files", "deleted"),
    "usage": ("month", "key", "tasks", "box_seconds", "box_cost_usd", "agent_cost_usd", "cost_usd"),
    "budget": ("period", "scope", "limit_usd", "spent_usd", "reserved_usd", "left_usd"),
}


def main() -> None:
    from pcc_common import cli

    cli.main(cli.Tool("pcc-task", "pcc_task", __doc__), COLUMNS)


if __name__ == "__main__":
    main()
