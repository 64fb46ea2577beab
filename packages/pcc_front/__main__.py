"""Many coding agents on one git repository at once, and their work landed.

`pcc` and `parallel-cc` are the same program. With no verb, it runs `status`.
"""

import os
import sys

from pcc_common.errors import PccError
from pcc_common.system import log
from pcc_front.install import shipped_copy
from pcc_front.routing import command_line, routes

COLUMNS = {
    "setting": ("key", "source", "value"),
    "task": ("name", "status", "ended_at"),
    "box": ("name", "provider", "state", "ended_at"),
}


def main() -> None:
    log.program = "parallel-cc" if os.path.basename(sys.argv[0]) == "parallel-cc" else "pcc"
    line = command_line.parse(sys.argv[1:])
    # `doctor` must be able to say that the copy is another installation's.
    if line.verb != "doctor" or not shipped_copy.other_installation():
        shipped_copy.refresh_if_stale()

    from pcc_common import cli

    try:
        routes.follow(line)
    except PccError as error:
        sys.exit(cli.report(error))

    from pcc_front.routing.command import Front

    cli.main(Front(log.program, "pcc_front", __doc__), COLUMNS, arguments=line.words)


if __name__ == "__main__":
    main()
