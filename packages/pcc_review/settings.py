"""The settings of pcc-review."""

from pcc_common.settings import Setting, duration

RETENTION = Setting(
    "review.retention", duration, 7 * 86400.0, "How long a report is kept once it has been read."
)
