"""Many coding agents on one git repository at once, and their work landed.

Start with `parallel-cc install --all`, then type `claude` in as many terminals as you like.
"""

import sys

from pcc_front.install import shipped_copy
from pcc_front.routing import routes

COLUMNS = {
    "setting": ("key", "source", "value"),
    "task": ("name", "status", "ended_at"),
    "box": ("name", "provider", "state", "ended_at"),
}


def main() -> None:
    shipped_copy.refresh_if_stale()
    # Before click is loaded: the tool that takes over will load it again.
    routes.follow(sys.argv[1:])

    from pcc_common import cli
    from pcc_front.routing.command import Front

    cli.main(Front("parallel-cc", "pcc_front", __doc__), COLUMNS)


if __name__ == "__main__":
    main()
