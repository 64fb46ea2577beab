"""The settings of `pcc-mcp serve --http` and `pcc-mcp bridge`."""

from pcc_common.settings import Setting, duration, texts, whole

MAX_BOXES = Setting(
    "remote.maxBoxes",
    whole(0, 100_000),
    10,
    "How many boxes an account may have at once.",
    needs_trust=True,
)
MAX_TRANSFER = Setting(
    "remote.maxTransferMiB",
    whole(1, 1 << 20),
    1024,
    "The size of an account's largest upload or download.",
    needs_trust=True,
    variable="PCC_REMOTE_MAX_TRANSFER_MIB",
)
RATE = Setting(
    "remote.requestsPerMinute",
    whole(1, 10**9),
    1200,
    "How many requests an account may make in a minute.",
    needs_trust=True,
)
MAX_SESSIONS = Setting(
    "remote.maxSessions",
    whole(1, 10**6),
    1000,
    "How many MCP sessions an account may have open.",
    needs_trust=True,
)
PROVIDERS = Setting[list[str]](
    "remote.providers",
    texts,
    [],
    "The providers that an account may ask for by name.",
    needs_trust=True,
)
TIMEOUT = Setting("bridge.timeout", duration, 65 * 60.0, "How long the bridge waits for a call.")
REVIEW_TIMEOUT = Setting(
    "bridge.reviewTimeout",
    duration,
    31 * 60.0,
    "How long the bridge waits for a review or a takeover.",
)
POLL = Setting(
    "bridge.poll", duration, 10.0, "How often a supervisor asks a remote server for a report."
)
SILENCE = Setting(
    "bridge.silence", duration, 90.0, "How long a call's connection may carry nothing."
)
