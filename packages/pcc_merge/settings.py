"""The settings of pcc-merge."""

from pcc_common.settings import Setting, duration, text

TEST = Setting[str | None](
    "land.test", text, None, "A shell command that must pass before work lands.", needs_trust=True
)
TEST_TIMEOUT = Setting("land.timeout", duration, 3600.0, "How long a landing's tests may take.")
WAIT = Setting(
    "land.wait", duration, 60.0, "How long to wait for an agent mid-turn in the target's checkout."
)
RADAR_DELAY = Setting("radar.delay", duration, 2.0, "How long the radar gathers edits for one run.")
