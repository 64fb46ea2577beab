"""Predict conflicts, resolve them, rebase workspaces and land them."""

import sys

COLUMNS = {
    "merge_conflict": ("path", "between", "kind", "symbols", "resolvable"),
    "rebase": ("name", "status", "target", "resolved", "reason"),
    "landing": ("name", "status", "target", "resolved", "reason"),
    "suggestion": ("path", "line", "kind", "strategy", "confidence"),
}


def main() -> None:
    from pcc_common import cli

    cli.main(cli.Tool("pcc-merge", "pcc_merge", __doc__), COLUMNS, arguments=sys.argv[1:])


if __name__ == "__main__":
    main()
