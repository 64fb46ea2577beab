"""Telling the person that they are needed, by the command that they chose."""

import os

from pcc_common.config import Config
from pcc_common.settings.session import NOTIFY


def person(config: Config, text: str, name: str, path: str) -> None:
    """The agent does not wait for it, and its words reach it as variables, never as code."""
    if not (command := config.get(NOTIFY)):
        return
    import subprocess

    told = {"PCC_SESSION_NAME": name, "PCC_SESSION_PATH": path, "PCC_MESSAGE": text}
    subprocess.Popen(
        ["sh", "-c", command],
        cwd=config.repo.root if config.repo else path,
        env=os.environ | told,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
