"""The settings of pcc-merge-watch."""

from pcc_common.settings import Setting, duration, switch


def _positive(value: object) -> float:
    if not 0 < (seconds := duration(value)) <= 86400:
        raise ValueError("must be more than 0 and at most a day")
    return seconds


INTERVAL = Setting("mergeWatch.interval", _positive, 60.0, "How often to poll for merges.")
TIMEOUT = Setting(
    "mergeWatch.timeout", _positive, 20.0, "How long one call to the remote or to gh may take."
)
OFFLINE = Setting("mergeWatch.offline", switch, False, "Never fetch or ask gh about merges.")
