"""What needs a person, why, and the command that helps: the `attention` records."""

import shlex
from collections.abc import Iterator

from pcc_common.output import Record
from pcc_common.overview import work_rows
from pcc_common.overview.work_rows import Row, of_type
from pcc_common.system import log
from pcc_common.work import pull_feedback

KINDS = (
    "target_failing",
    "agent_waiting",
    "takeover",
    "review",
    "agent_dead",
    "landing_failed",
    "held",
    "task_failed",
    "task_skipped",
    "conflict",
)
"""The most urgent first: what stops everyone, then who is waiting, then what can wait."""


def of(root: str, records: list[Record]) -> list[Record]:
    """Return what needs a person in the repository at ROOT, by kind and then oldest first.

    RECORDS are the answers to `gathering.QUESTIONS`.
    """
    rows = work_rows.of(records)
    targets = of_type(records, "failing_target")
    supervisors = [one for one in of_type(records, "supervisor") if _is_stuck(one, rows)]
    red, supervised = {t["target"] for t in targets}, {one["name"] for one in supervisors}
    found = [
        *(_of_target(target, rows) for target in targets),
        *(item for row in rows if row.name not in supervised for item in _of_session(row)),
        *map(_of_supervisor, supervisors),
        *(item for row in rows if not row.is_in_hand and (item := _of_work(row, red))),
        *(_of_review(one) for one in of_type(records, "review") if one["state"] == "open"),
        *(_of_takeover(one) for one in of_type(records, "takeover") if one["asked_by"] == "agent"),
    ]
    # A failed landing has named its own conflicts with the target.
    told = {(row.name, path) for row in rows for path in row.failure.get("conflicts", ())}
    found += _of_conflicts(of_type(records, "merge_conflict"), told)
    found.sort(key=lambda item: (KINDS.index(item["kind"]), item["since"] or ""))
    return [{"type": "attention", "repo": root} | item for item in found]


def settled_files(records: list[Record]) -> set[str]:
    """Return the files whose conflicts the resolver settles. They are counted, never listed."""
    conflicts = of_type(records, "merge_conflict")
    return {c["path"] for c in conflicts} - {c["path"] for c in conflicts if not c["resolvable"]}


def _item(
    kind: str, name: str, reason: str, words: list[str], since: str | None, **more: object
) -> Record:
    """Make a record. WORDS are the step that helps, such as "task repair", and its arguments."""
    step, *arguments = words
    command = shlex.join(["pcc", *step.split(), *arguments])
    found = {"name": name, "kind": kind, "reason": reason, "next": command, "step": step}
    return found | {"since": since} | dict.fromkeys(("subject", "path", "output", "log")) | more


def _of_target(target: Record, rows: list[Row]) -> Record:
    name = target["target"]
    failures = (row.failure for row in rows if row.failure.get("target_failing"))
    waiting = log.listed(failure["name"] for failure in failures if failure["target"] == name)
    reason = target["reason"] + (f". Waiting for it: {waiting}." if waiting else "")
    prompt = f"The tests fail on {name}. Find the cause and fix it. Change no test to hide it."
    words = ["run", "--base", name, "--land", "--prompt", prompt]
    where = {"path": target["repo"], "output": target["output"], "log": target["log"]}
    return _item("target_failing", name, reason, words, target["at"], prompt=prompt, **where)


def _of_session(row: Row) -> Iterator[Record]:
    session, name = row.session, row.name
    where = {"subject": row.id, "path": session.get("path")}
    if session.get("status") == "needs you":
        reason = session.get("asks") or "it is waiting for your answer"
        if not session.get("pane"):
            reason += f" (in its own terminal, pid {session['pid']})"
        words = ["go" if session.get("pane") else "peek", name]
        yield _item("agent_waiting", name, reason, words, row.since, **where)
    elif session.get("status") == "dead" and not row.is_in_hand:
        reason = "its agent was killed, or its machine went down"
        words = ["session resume" if row.workspace else "session stop", name]
        yield _item("agent_dead", name, reason, words, session["acted_at"], **where)


def _is_stuck(supervisor: Record, rows: list[Row]) -> bool:
    """Whether it ended by itself, and left a prompt, a report or a session behind."""
    has_session = any(
        row.session.get("id") == supervisor["session_id"] for row in rows if row.session
    )
    has_left = supervisor["pending_reports"] or supervisor["queued"] or has_session
    return bool(supervisor["state"] in ("failed", "dead") and has_left)


def _of_supervisor(supervisor: Record) -> Record:
    name, reason = supervisor["name"], supervisor["error"] or "its supervisor was killed"
    times = (turn.get("started_at") or "" for turn in supervisor["turns"])
    since = max([supervisor["created_at"], *times])
    where = {"subject": supervisor["id"], "path": supervisor["path"], "log": supervisor["log"]}
    return _item("agent_dead", name, reason, ["task start", name], since, **where)


def _of_work(row: Row, red_targets: set[str]) -> Record | None:
    """Return the one thing that keeps ROW's work from landing, if a person must see to it."""
    name, task = row.name, row.task
    where = {"subject": row.id, "path": row.workspace.get("path")}
    hold = None if row.session.get("alive") else row.workspace.get("hold")
    if task.get("status") == "skipped":
        words = ["task retry", "--all"]
        return _item("task_skipped", name, task["reason"], words, row.since, **where)
    if task.get("status") in work_rows.UNFINISHED and (hold or not row.workspace):
        reason, words = task["reason"] or row.task_state, ["task logs", name]
        return _item("task_failed", name, reason, words, row.since, output=task["summary"], **where)
    if hold:
        accept = shlex.join(["pcc", "land", name, "--accept"])
        reason = f"it is held because {hold}. Look at it; `{accept}` lands it."
        return _item("held", name, reason, ["diff", name], row.since, **where)
    if not (failure := row.failure) or (
        failure["target_failing"] and failure["target"] in red_targets
    ):
        return None
    reason = failure["reason"] or failure["status"]
    if failure["target_failing"]:
        reason = f"{failure['target']} was failing its own tests then, and has changed since"
    comments = [one for one in failure["findings"] if one["kind"] == "comment"]
    output = "\n".join(filter(None, [failure["output"], pull_feedback.comments(comments, 4000)]))
    where |= {"output": output or None, "log": failure["log"]}
    return _item("landing_failed", name, reason, _after_failure(row), failure["at"], **where)


def _after_failure(row: Row) -> list[str]:
    failure, name = row.failure, row.name
    if failure["code"] in ("uncommitted", "empty", "changed"):
        return ["diff", name]
    if failure["target_failing"] or (failure["status"] == "blocked" and not failure["findings"]):
        return ["land", name, *["--via=pr"] * (failure.get("via") == "pr")]
    if row.task.get("repairs") and not row.session:
        return ["session resume", name]  # Unattended repairs have been tried.
    return ["task repair", name, "--land"]


def _of_conflicts(conflicts: list[Record], told: set[tuple[str, str]]) -> Iterator[Record]:
    by_file: dict[str, list[Record]] = {}
    for one in conflicts:
        is_told = one["with_target"] and (one["between"][0], one["path"]) in told
        if not one["resolvable"] and not is_told:
            by_file.setdefault(one["path"], []).append(one)
    for file, found in by_file.items():
        names = list(dict.fromkeys(name for one in found for name in one["between"]))
        symbols = log.listed((symbol for one in found for symbol in one["symbols"]), 3)
        who = " and ".join(names) if len(names) == 2 else log.listed(names)
        reason = f"{who} conflict in {file}" + (f" ({symbols})" if symbols else "")
        words, since = ["merge radar", "--cached", "--hunks"], min(c["seen_at"] for c in found)
        yield _item("conflict", names[0], reason, words, since, file=file, between=names)


def _of_review(review: Record) -> Record:
    name = review["session"] or review["task"] or review["box"] or review["id"]
    reason, words = f"it asks for a review: {review['what']}", ["review show", review["id"]]
    more = {"subject": review["id"], "path": review["path"], "review_id": review["id"]}
    more |= {"repo": review["repo"]} if review["repo"] else {}
    return _item("review", name, reason, words, review["created_at"], **more)


def _of_takeover(takeover: Record) -> Record:
    box, asker = takeover["box"], takeover["session"] or "an agent"
    reason = ": ".join(filter(None, [f"{asker} needs you in this box", takeover["reason"]]))
    words, more = ["sandbox shell", box], {"subject": box, "box": box}
    more["expires_at"] = takeover["expires_at"]
    return _item("takeover", takeover["name"], reason, words, takeover["started_at"], **more)
