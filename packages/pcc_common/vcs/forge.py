"""Pull requests, through the user's own `gh`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.system import children, clock, log
from pcc_common.vcs import git
from pcc_common.vcs.repos import Repo

PAGE = 100
CONFLICTING, BEHIND = "conflicting", "behind"
_FIELDS = (
    "number,url,title,state,isDraft,isCrossRepository,headRefName,headRefOid,baseRefName,"
    "createdAt,mergedAt,mergedBy,mergeCommit"
)
# gh's own listing stops at 100 checks, and leaves out the event that started each.
_STATUS = """headRefOid mergeable mergeStateStatus isInMergeQueue
autoMergeRequest { enabledAt } reviews { totalCount }
commits(last: 1) { nodes { commit { statusCheckRollup { contexts(first: 100, after: $after) {
  pageInfo { hasNextPage endCursor }
  nodes {
    ... on StatusContext { context state description targetUrl }
    ... on CheckRun { databaseId name conclusion startedAt title detailsUrl
      checkSuite { app { slug } workflowRun { event workflow { name } } } }
} } } } } }"""
_NEEDS_LOGIN = 4
_FINE = ("SUCCESS", "NEUTRAL", "SKIPPED")
_UNDECIDED = ("", "PENDING", "EXPECTED")


class NotSetUp(PccError):
    """There is no gh, or it has no login for this repository's host."""

    code = "no_forge"


class _Check(NamedTuple):
    name: str
    result: str
    """`passing`, `pending` or `failing`."""
    summary: str
    url: str
    job: int | None
    """Its id in GitHub Actions, which keeps its log."""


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
    needs_rebase: str | None = None
    auto_merge: bool = False
    failed_checks: Sequence[Record] = ()
    reviews: int = 0
    comments: Sequence[Record] = ()

    @property
    def is_open(self) -> bool:
        return self.state in ("open", "draft")

    def record(self, repo: Repo, name: str | None, checked_at: float) -> Record:
        shown = ("number", "url", "title", "state", "checks", "branch", "target", "head")
        more = ("merge_commit", "needs_rebase", "auto_merge")
        return {
            "type": "pull_request",
            "repo": repo.root,
            **{field: getattr(self, field) for field in (*shown, *more)},
            "failed_checks": list(self.failed_checks),
            "comments": list(self.comments),
            "name": name,
            "checked_at": clock.stamp(checked_at),
        }


def gh(repo: Repo, *args: str, timeout: float, stdin: str = "", remote: str | None = None) -> str:
    """Run gh, about the repository at REMOTE unless the user has given gh a default."""
    argv = ["gh", *args]
    log.command(argv)
    what = " ".join(argv[:3])
    try:
        done = children.run(
            argv,
            cwd=repo.root,
            env=_environment(repo, remote),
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


def _environment(repo: Repo, remote: str | None) -> dict[str, str]:
    env = git.neutral_environment() | {"GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"}
    for forces_colour in ("CLICOLOR_FORCE", "GH_FORCE_TTY"):
        env.pop(forces_colour, None)
    if remote and not git.ask(repo.key, "config", "--get-regexp", r"^remote\..*\.gh-resolved$"):
        # gh would prefer `upstream`. This is `gh repo set-default`, for one run.
        count = int(env.get("GIT_CONFIG_COUNT") or 0)
        env[f"GIT_CONFIG_KEY_{count}"] = f"remote.{remote}.gh-resolved"
        env |= {f"GIT_CONFIG_VALUE_{count}": "base", "GIT_CONFIG_COUNT": str(count + 1)}
    return env


@contextmanager
def reading() -> Iterator[None]:
    """Turn an answer of an unexpected shape into an error for the user."""
    try:
        yield
    except (ValueError, LookupError, TypeError):
        raise PccError("cannot read what gh answered. Upgrade gh.", code="forge") from None


def pulls(
    repo: Repo,
    branch: str | None = None,
    *,
    remote: str | None,
    timeout: float,
    state: str = "all",
    limit: int | None = None,
) -> list[Pull]:
    """Return the newest pull requests, newest first. Only those of one BRANCH have a body."""
    which = [f"--state={state}", f"--limit={limit or PAGE}", *([f"--head={branch}"] * bool(branch))]
    fields = f"--json={_FIELDS}" + (",body" if branch else "")
    said = gh(repo, "pr", "list", *which, fields, remote=remote, timeout=timeout)
    with reading():
        return [_pull(entry) for entry in json.loads(said)]


def require_login(repo: Repo, remote: str | None, *, timeout: float) -> None:
    """Raise unless gh is installed, logged in, and can read the repository's pull requests."""
    pulls(repo, remote=remote, limit=1, timeout=timeout)


def pull(repo: Repo, number: int, *, remote: str | None, timeout: float) -> Pull:
    viewing = ("pr", "view", str(number), f"--json={_FIELDS},body")
    with reading():
        return _pull(json.loads(gh(repo, *viewing, remote=remote, timeout=timeout)))


def api(repo: Repo, url: str, route: str, *flags: str, timeout: float, stdin: str = "") -> str:
    """Call a REST ROUTE of the repository that has the pull request at URL."""
    _, _, host, owner, name, *_ = url.split("/")
    request = ("api", f"repos/{owner}/{name}/{route}", f"--hostname={host}", *flags)
    return gh(repo, *request, stdin=stdin, timeout=timeout)


def graphql(repo: Repo, url: str, text: str, variables: Record, *, timeout: float) -> Any:
    """Return the data that the host of URL answers to the query or mutation TEXT."""
    request = json.dumps({"query": text, "variables": variables})
    asking = ("api", "graphql", f"--hostname={url.split('/')[2]}", "--input=-")
    with reading():
        return json.loads(gh(repo, *asking, stdin=request, timeout=timeout))["data"]


def query(
    repo: Repo, url: str, title: str, fields: str, *, timeout: float, after: str | None = None
) -> dict[str, Any]:
    """Return GraphQL FIELDS of the pull request at URL. `$after` in them is a page's cursor."""
    *_, owner, name, _, number = url.split("/")
    cursor = ", $after: String" if "$after" in fields else ""
    text = (
        f"query {title}($owner: String!, $name: String!, $number: Int!{cursor}) {{ repository("
        f"owner: $owner, name: $name) {{ pullRequest(number: $number) {{ {fields} }} }} }}"
    )
    variables = {"owner": owner, "name": name, "number": int(number), "after": after}
    data = graphql(repo, url, text, variables, timeout=timeout)
    with reading():
        return dict(data["repository"]["pullRequest"])


def _status(repo: Repo, url: str, *, timeout: float) -> tuple[dict[str, Any], list[_Check]]:
    """Return what the forge says of merging a pull request, and the last run of each check."""
    runs, after = [], None
    with reading():
        while True:
            facts = query(repo, url, "PullStatus", _STATUS, after=after, timeout=timeout)
            commits = facts["commits"]["nodes"]
            if not (rollup := commits and commits[0]["commit"]["statusCheckRollup"]):
                break
            runs += rollup["contexts"]["nodes"]
            if not rollup["contexts"]["pageInfo"]["hasNextPage"]:
                break
            after = rollup["contexts"]["pageInfo"]["endCursor"]
        # A check that was run again is listed once for each run.
        runs.sort(key=lambda run: (run.get("databaseId") or 0, run.get("startedAt") or ""))
        return facts, list({check.name: check for check in map(_check, runs)}.values())


def with_status(repo: Repo, listed: Pull, *, timeout: float) -> Pull:
    """Add an open pull request's checks, and whether it can merge. A listing has neither."""
    if not listed.is_open:
        return listed
    facts, checks = _status(repo, listed.url, timeout=timeout)
    results = {check.result for check in checks}
    with reading():
        behind = BEHIND if facts["mergeStateStatus"] == "BEHIND" else None
        return listed._replace(
            head=facts["headRefOid"],
            checks=next((r for r in ("failing", "pending", "passing") if r in results), None),
            needs_rebase=CONFLICTING if facts["mergeable"] == "CONFLICTING" else behind,
            auto_merge=bool(facts["autoMergeRequest"] or facts["isInMergeQueue"]),
            failed_checks=[
                {"name": c.name, "url": c.url, "job": c.job, "output": c.summary}
                for c in checks
                if c.result == "failing"
            ],
            reviews=facts["reviews"]["totalCount"],
        )


def _check(run: dict[str, Any]) -> _Check:
    """Read one run. Its name has the workflow and the event, which tell checks apart."""
    suite = run.get("checkSuite") or {}
    name, ended = run.get("name") or run["context"], run.get("conclusion") or run.get("state") or ""
    if workflow := suite.get("workflowRun"):
        name = f"{workflow['workflow']['name']} / {name} ({workflow['event']})"
    elif suite.get("app"):
        name = f"{suite['app']['slug']} / {name}"
    return _Check(
        name=name,
        result="passing" if ended in _FINE else "pending" if ended in _UNDECIDED else "failing",
        summary=run.get("title") or run.get("description") or ended.lower(),
        url=run.get("detailsUrl") or run.get("targetUrl") or "",
        job=run["databaseId"] if workflow else None,
    )


def _pull(entry: dict[str, Any]) -> Pull:
    state = entry["state"].lower()
    return Pull(
        number=entry["number"],
        url=entry["url"],
        title=entry["title"],
        state="draft" if state == "open" and entry["isDraft"] else state,
        checks=None,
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
