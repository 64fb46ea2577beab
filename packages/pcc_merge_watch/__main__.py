"""Find out which branches have merged, and tell whoever must hear of it."""

COLUMNS = {
    "merged": ("id", "branch", "target", "how", "merged_by", "merged_at"),
    "merge_status": ("branch", "target", "merged", "how", "merged_by", "merged_at"),
    "subscription": ("branch", "target", "subscriber", "state", "created_at"),
    "pull_request": ("number", "name", "branch", "state", "checks", "url", "checked_at"),
}


def main() -> None:
    from pcc_common import cli

    cli.main(cli.Tool("pcc-merge-watch", "pcc_merge_watch", __doc__), COLUMNS)


if __name__ == "__main__":
    main()
