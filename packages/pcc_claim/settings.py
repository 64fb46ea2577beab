"""The settings of pcc-claim."""

from pcc_common.settings import Setting, choice

ENFORCE = Setting(
    "claims.enforce",
    choice("block", "warn", "off"),
    "block",
    "What an edit or a commit meets at another's exclusive claim: block, warn or off.",
)
