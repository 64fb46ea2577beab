"""Say who is editing what, so that agents learn of a collision before they write."""

import gc
import sys

COLUMNS = {
    "claim": ("path", "mode", "holder", "claimed_at", "expires_at", "reason"),
    "claim_conflict": ("path", "holder", "mode", "claimed", "reason"),
}


def main() -> None:
    if sys.argv[1:] == ["hook"]:
        gc.disable()  # It lives for milliseconds, most of them spent on imports.
        from pcc_common import hooks

        if hooks.route() in ("shell", "sweep"):
            from pcc_claim.hooks import shell

            hooks.serve("shell", shell.before_call if hooks.route() == "shell" else shell.sweep)
        from pcc_claim.hooks import edit

        hooks.serve("edit", edit.before_edit)
    from pcc_common import cli

    cli.main(cli.Tool("pcc-claim", "pcc_claim", __doc__), COLUMNS)


if __name__ == "__main__":
    main()
