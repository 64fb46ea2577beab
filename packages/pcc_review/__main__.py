"""Ask a person to try some work, and get their report."""

COLUMNS = {
    "review": ("id", "state", "verdict", "session", "task", "box", "created_at", "what", "url"),
    "feedback": ("at", "session", "text"),
}


def main() -> None:
    from pcc_common import cli

    cli.main(cli.Tool("pcc-review", "pcc_review", __doc__), COLUMNS)


if __name__ == "__main__":
    main()
