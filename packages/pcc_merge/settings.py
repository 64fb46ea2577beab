"""The settings of pcc-merge."""

import json

from pcc_common.settings import Setting, choice, duration, switch, text, whole
from pcc_common.settings.shared import TEST as TEST
from pcc_common.settings.shared import VIA as VIA


def _commands_by_glob(value: object) -> dict[str, str]:
    try:
        table = json.loads(value) if isinstance(value, str) else value
        if isinstance(table, dict):
            return {text(glob): text(command) for glob, command in table.items()}
    except ValueError:
        pass
    raise ValueError('must give a command for each glob, as in {"uv.lock": "uv lock"}')


TEST_TIMEOUT = Setting("land.timeout", duration, 3600.0, "How long a landing's tests may take.")
WAIT = Setting(
    "land.wait", duration, 60.0, "How long to wait for an agent mid-turn in the target's checkout."
)
BATCH = Setting("land.batch", switch, False, "Whether workspaces that wait are tested together.")
JOBS = Setting("land.jobs", whole(1, 64), 1, "How many candidates are tested at once.")
RETRIES = Setting("land.retries", whole(0, 10), 0, "How often failed tests are run again.")
RADAR_DELAY = Setting("radar.delay", duration, 2.0, "How long the radar gathers edits for one run.")
SETUP = Setting(
    "land.setup",
    choice("always", "lockfiles"),
    "always",
    "Set up afresh for each tested commit, or only when a lock file has changed.",
)
BOX = Setting[str | None](
    "land.box", text, None, "The provider of the boxes in which tests run.", needs_trust=True
)
BOX_TEMPLATE = Setting[str | None](
    "land.template", text, None, "The template for boxes in which tests run."
)
REGENERATE = Setting[dict[str, str]](
    "land.regenerate",
    _commands_by_glob,
    {},
    "Files that are made again, never merged: a shell command for each glob.",
    needs_trust=True,
)
