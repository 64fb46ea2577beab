"""Telling the person that they are needed, by the command that they chose."""

import os
import sys

from pcc_common.config import Config
from pcc_common.settings.shared import NOTIFY


def person(config: Config, text: str, name: str, path: str) -> None:
    """Start `notify.command`, and do not wait for it. TEXT reaches it as a variable."""
    if not (command := config.get(NOTIFY)):
        return
    from pcc_common.system import children

    # A hook may be calling, and must not pay for loading `sh`: a process of its own does that.
    children.detach(
        [sys.executable, "-P", "-m", __name__, command],
        cwd=config.repo.root if config.repo else path,
        env=os.environ | {"PCC_SESSION_NAME": name, "PCC_SESSION_PATH": path, "PCC_MESSAGE": text},
    )


if __name__ == "__main__":
    from pcc_common.system import user_commands

    user_commands.run(sys.argv[1], cwd=os.getcwd(), env=os.environ, output=sys.stderr)
