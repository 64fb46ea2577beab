"""How much a report may carry. The board checks an upload against this before it stores it."""

from pcc_common.errors import UsageError

MIB = 1 << 20
MIB_BY_KIND = {"image": 10, "frame": 10, "recording": 100, "transcript": 1, "file": 10}
MIB_IN_ALL = 200
COUNT = 20


def require_size(name: str, kind: str, size: int) -> None:
    if size > MIB_BY_KIND[kind] * MIB:
        limit = f"{MIB_BY_KIND[kind]} MiB, the most for one {kind}"
        raise UsageError(f"{name} is over {limit}. Attach a smaller one.", code="too_large")


def require_total(size: int) -> None:
    if size > MIB_IN_ALL * MIB:
        message = f"the attachments are over {MIB_IN_ALL} MiB in all. Attach fewer."
        raise UsageError(message, code="too_large")


def require_count(count: int) -> None:
    if count > COUNT:
        message = f"a report takes {COUNT} attachments at most. Attach fewer."
        raise UsageError(message, code="too_large")
