"""Pull requests, through the user's own `gh`."""

import json
from typing import Any, NamedTuple

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.system import children, clock, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo

PAGE = 100
_FIELDS = (
    "number,url,title,state,isDraft,isCrossRepository,headRefName,headRefOid,baseRefName,"
    "createdAt,mergedAt,mergedBy,mergeCommit"
)
_NEEDS_LOGIN = 4
_FINE = ("SUCCESS", "NEUTRAL", "SKIPPED")
_UNDECIDED = ("", "PENDING", "EXPECTED")


class NotSetUp(PccError):
    """There is no gh, or it has no login for this repository's host."""

    code = "no_forge"


class Pull(NamedTuple):
    number: int
    url: str
    title: str
    state: str
    checks: str | None
    branch: str
    target: str
    head: str
    from_fork: bool
    created_at: str
    merge_commit: str | None
    merged_by: str | None
    merged_at: str | None
    body: str

    @property
    def is_open(self) -> bool:
        return self.state in ("open", "draft")

    def record(self, repo: Repo, name: str | None, checked_at: float) -> Record:
        shown = ("number", "url", "title", "state", "checks", "branch", "target")
        return {
            "type": "pull_request",
            "repo": repo.root,
            **{field: getattr(self, field) for field in shown},
            "name": name,
            "checked_at": clock.stamp(checked_at),
        }


def gh(repo: Repo, *args: str, timeout: float, stdin: str = "") -> str:
    argv = ["gh", *args]
    log.command(argv)
    env = git.neutral_environment() | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    for forces_colour in ("CLICOLOR_FORCE", "GH_FORCE_TTY"):
        env.pop(forces_colour, None)
    what = " ".join(argv[:3])
    try:
        done = children.run(
            argv,
            cwd=repo.root,
            env=env,
            stdin=stdin.encode(errors="replace"),
            timeout=timeout,
            place="session",
        )
    except FileNotFoundError:
        raise NotSetUp(
            "gh is not on PATH. Install GitHub's CLI, and run `gh auth login`."
        ) from None
    except children.TimedOut:
        raise PccError(f"{what} gave no answer in {timeout:g} s.", code="timeout") from None
    if done.returncode == _NEEDS_LOGIN or (done.returncode and b"git remotes" in done.stderr):
        raise NotSetUp("gh is not logged in to this repository's host. Run `gh auth login`.")
    if done.returncode:
        raise PccError(f"{what} failed: {git.complaint(done.stderr)}", code="forge")
    return done.stdout.decode(errors="replace")


def pulls(repo: Repo, branch: str | None = None, *, timeout: float) -> list[Pull]:
    """The newest pull requests, newest first. Only those of one BRANCH come with checks and body:
    for a whole page of a busy repository, GitHub times out."""
    which = [f"--head={branch}"] if branch else []
    fields = _FIELDS + (",statusCheckRollup,body" if branch else "")
    listing = ("pr", "list", "--state", "all", "--limit", str(PAGE), *which, "--json", fields)
    try:
        return [_pull(entry) for entry in json.loads(gh(repo, *listing, timeout=timeout))]
    except (ValueError, KeyError, TypeError):
        raise PccError("cannot read what gh answered. Upgrade gh.", code="forge") from None


def _pull(entry: dict[str, Any]) -> Pull:
    state = entry["state"].lower()
    return Pull(
        number=entry["number"],
        url=entry["url"],
        title=entry["title"],
        state="draft" if state == "open" and entry["isDraft"] else state,
        checks=_worst(entry.get("statusCheckRollup") or []) if state == "open" else None,
        branch=entry["headRefName"],
        target=entry["baseRefName"],
        head=entry["headRefOid"],
        from_fork=entry["isCrossRepository"],
        created_at=entry["createdAt"],
        merge_commit=(entry["mergeCommit"] or {}).get("oid"),
        merged_by=(entry["mergedBy"] or {}).get("login"),
        merged_at=entry["mergedAt"],
        body=entry.get("body", ""),
    )


def _worst(checks: list[dict[str, Any]]) -> str | None:
    # A check that was run again is listed once for each run.
    latest = {
        (check.get("workflowName"), check.get("name"), check.get("context")): check
        for check in sorted(checks, key=lambda check: check.get("startedAt") or "")
    }
    results = {check.get("conclusion") or check.get("state") or "" for check in latest.values()}
    if results.difference(_FINE, _UNDECIDED):
        return "failing"
    return "pending" if results.difference(_FINE) else "passing" if results else None
