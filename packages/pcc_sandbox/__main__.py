"""Make isolated boxes, on this machine or in a cloud, and run commands in them."""

import sys

COLUMNS = {
    "box": (
        "name",
        "provider",
        "state",
        "presence",
        "network",
        "created_at",
        "expires_at",
        "kept_in",
    ),
    "step": ("id", "state", "exit_code", "started_at", "note", "command"),
    "takeover": ("name", "state", "asked_by", "started_at", "expires_at", "reason", "note"),
    "template": ("name", "source", "cached_bytes", "description"),
    "provider": ("name", "usable", "chosen", "isolation", "network", "hourly_rate", "reason"),
}


def main() -> None:
    if sys.argv[1:2] in (["_serve"], ["_hold"]):
        from pcc_sandbox import remote_server

        remote_server.main(*sys.argv[2:])
        return
    from pcc_common import cli

    failure = 125 if cli.called_verb() in ("exec", "attach", "shell") else None
    cli.main(cli.Tool("pcc-sandbox", "pcc_sandbox", __doc__), COLUMNS, failure=failure)


if __name__ == "__main__":
    main()
