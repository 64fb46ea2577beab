"""Every kind of event, with the fields of its `data`.

Kinds and fields are stored, and programs read them, so they can be added but never renamed.
"""

from typing import TYPE_CHECKING, Any, Generic, NotRequired, TypedDict, TypeVar

Data = TypeVar("Data")


class Kind(str, Generic[Data]):
    """The name of a kind. mypy holds each `events.post` to its type of data."""

    __slots__ = ()


# Only mypy needs these, and hooks load this module.
if TYPE_CHECKING:

    class Paths(TypedDict):
        paths: list[str]

    class Claimed(Paths):
        mode: str
        reason: str | None

    class Landed(TypedDict):
        name: str
        target: str
        commit: str

    class Attempt(TypedDict):
        name: str
        target: str
        status: str
        attempt: str

    class OfPull(TypedDict):
        name: str
        number: int
        url: str

    class TargetFailing(TypedDict):
        target: str
        commit: str

    class TargetMoved(Paths):
        target: str
        commit: str
        target_ref: NotRequired[str]

    Conflict = TypedDict("Conflict", {"with": str, "others": list[str], "paths": list[str]})

    Merge = dict[str, Any]
    """The fields of a `merged` record."""

    class OfReview(TypedDict):
        review_id: str

    class OfBox(TypedDict):
        box: str

    class BoxTaken(OfBox):
        task: str

    class TaskEnded(TypedDict):
        task: str
        name: str
        status: str
        flagged: list[str]

    class RepairEnded(TypedDict):
        repair: str
        name: str
        status: str


# pcc-session
SESSION_STARTED: "Kind[None]" = Kind("session_started")
SESSION_ENDED: "Kind[None]" = Kind("session_ended")
NEEDS_YOU: "Kind[None]" = Kind("needs_you")
MESSAGE: "Kind[None]" = Kind("message")
RENAMED: "Kind[None]" = Kind("renamed")
WORKSPACE_CREATED: "Kind[None]" = Kind("workspace_created")
WORKSPACE_REMOVED: "Kind[None]" = Kind("workspace_removed")
WORKSPACE_RESTORED: "Kind[None]" = Kind("workspace_restored")

# pcc-claim
CLAIMED: "Kind[Claimed]" = Kind("claimed")
CLAIM_WARNING: "Kind[Paths]" = Kind("claim_warning")
CLAIM_LAPSED: "Kind[Paths]" = Kind("claim_lapsed")
CLAIM_RELEASED: "Kind[Paths]" = Kind("claim_released")

# pcc-merge
LANDED: "Kind[Landed]" = Kind("landed")
LANDING_FAILED: "Kind[Attempt]" = Kind("landing_failed")
PR_OPEN: "Kind[Attempt]" = Kind("pr_open")
TARGET_FAILING: "Kind[TargetFailing]" = Kind("target_failing")
LANDING_UNDONE: "Kind[Landed]" = Kind("landing_undone")
MERGE_CONFLICT: "Kind[Conflict]" = Kind("merge_conflict")
REBASED: "Kind[None]" = Kind("rebased")
REBASE_DUE: "Kind[None]" = Kind("rebase_due")

# pcc-merge-watch. pcc-merge posts TARGET_MOVED too.
TARGET_MOVED: "Kind[TargetMoved]" = Kind("target_moved")
BRANCH_MERGED: "Kind[Merge]" = Kind("branch_merged")
MERGE_UNDONE: "Kind[Merge]" = Kind("merge_undone")
CHECKS_FAILED: "Kind[OfPull]" = Kind("checks_failed")
REVIEW_COMMENTS: "Kind[OfPull]" = Kind("review_comments")
REPOSITORY_MISSING: "Kind[None]" = Kind("repository_missing")

# pcc-review
REVIEW_REQUESTED: "Kind[OfReview]" = Kind("review_requested")
REVIEW_SUBMITTED: "Kind[OfReview]" = Kind("review_submitted")
REVIEW_CANCELLED: "Kind[OfReview]" = Kind("review_cancelled")
REPORT: "Kind[OfReview]" = Kind("report")

# pcc-sandbox
TAKEOVER: "Kind[OfBox]" = Kind("takeover")

# pcc-task
BOX_TAKEN: "Kind[BoxTaken]" = Kind("box_taken")
REPAIR_ENDED: "Kind[RepairEnded]" = Kind("repair_ended")
TASK_ENDED: "Kind[TaskEnded]" = Kind("task_ended")
