"""What pcc-merge knows of a workspace's landings, and landing it again."""

from pcc_common.output import Record
from pcc_task.children import MERGE

LANDED, CONFLICT, BLOCKED = "landed", "conflict", "blocked"
ARRIVED = (LANDED, "pr_open")
NOT_FAILED = (*ARRIVED, "undone")


def is_repairable(landing: Record) -> bool:
    """Return whether the fault is in the workspace's files, where an agent can mend it."""
    if landing.get("target_failing") or landing["status"] in NOT_FAILED:
        return False
    return landing["status"] != BLOCKED or landing.get("code") == "findings"


def now(root: str) -> list[Record]:
    """Return what is being landed at this moment, and which targets are known to be red."""
    return MERGE.records("landings", "--now", directory=root)


def why_target_is_red(root: str, target: str) -> str | None:
    is_red = any(r["type"] == "failing_target" and r["target"] == target for r in now(root))
    reason = f"{target} fails its tests by itself, so no repair is spent. Mend {target} first"
    return reason if is_red else None


def land(root: str, workspace_id: str, failed: Record, *, box: str | None) -> Record:
    """Land the workspace as its FAILED landing tried to, or else in a box of the provider BOX."""
    test, box = failed.get("test"), failed.get("box") or box
    flags = [f"--test={test}"] if test else []
    flags += [f"--box={box}"] if box else []
    flags += [f"--via={failed['via']}"] if failed.get("via") else []
    return MERGE.records("land", *flags, workspace_id, directory=root)[-1]
