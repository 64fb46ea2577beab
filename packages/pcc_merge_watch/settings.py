"""The settings of pcc-merge-watch."""

from pcc_common.settings import Setting, interval, switch

TIMEOUT = Setting(
    "mergeWatch.timeout", interval, 20.0, "How long one call to the remote or to gh may take."
)
OFFLINE = Setting("mergeWatch.offline", switch, False, "Never fetch or ask gh about merges.")
