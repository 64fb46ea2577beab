"""Predict conflicts, resolve them, rebase workspaces and land them."""

import sys

COLUMNS = {
    "merge_conflict": ("path", "between", "kind", "symbols", "resolvable"),
    "radar_run": ("at",),
    "rebase": ("name", "status", "target", "resolved", "reason"),
    "landing": ("name", "status", "target", "at", "resolved", "reason"),
    "landing_progress": ("name", "state", "target", "since"),
    "failing_target": ("target", "at", "reason"),
    "suggestion": ("path", "line", "kind", "strategy", "confidence"),
    "pull_request": ("name", "branch", "number", "state", "created", "url"),
}


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        from pcc_common import hooks
        from pcc_merge.radar import background

        hooks.serve("radar", background.handle)
    from pcc_common import cli

    cli.main(cli.Tool("pcc-merge", "pcc_merge", __doc__), COLUMNS)


if __name__ == "__main__":
    main()
