"""A pull request's failed checks and review comments: reading them, and telling its workspace."""

import re
from collections.abc import Iterator
from typing import Any

from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.state import event_kinds, events
from pcc_common.state.store import Store
from pcc_common.state.workspaces import Workspace
from pcc_common.system import log, wording
from pcc_common.vcs import forge
from pcc_common.vcs.forge import Pull
from pcc_common.vcs.repos import Repo
from pcc_common.work import pull_feedback

_MOST_LOGS, _LOG_LINES, _LONGEST_TEXT, _NOTICE_ROOM = 5, 60, 8000, 3000
_TIMESTAMP = re.compile(r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ", re.MULTILINE)
_RAW = "--allow-escape-sequences"
_SAID = "id state body author { __typename login }"
_REVIEW = f"{_SAID} authorCanPushToRepository"
_PAGING = "pageInfo { hasNextPage endCursor }"
_COMMENTS = f"""{_PAGING}
  nodes {{ {_SAID} viewerDidAuthor pullRequestReview {{ authorCanPushToRepository }} }}"""
_THREAD = f"id isResolved path line comments(first: 100) {{ {_COMMENTS} }}"
_MORE_COMMENTS = f"""query ThreadComments($id: ID!, $after: String) {{ node(id: $id) {{
  ... on PullRequestReviewThread {{ comments(first: 100, after: $after) {{ {_COMMENTS} }} }}
}} }}"""
_NO_LOG = "Its log cannot be read"


def added(repo: Repo, pull: Pull, known: Pull | None, timeout: float) -> Pull:
    """Return PULL with its logs and comments. A log that KNOWN has is not fetched again."""
    earlier = known.failed_checks[:_MOST_LOGS] if known else ()
    logs = {c["job"]: c["output"] for c in earlier if not c["output"].startswith(_NO_LOG)}
    failed = list(pull.failed_checks)
    for index, check in enumerate(failed[:_MOST_LOGS]):
        if job := check["job"]:
            output = logs.get(job) or _end_of_log(repo, pull, job, timeout)
            failed[index] = check | {"output": output or check["output"]}
    with forge.reading():
        comments = list(_comments(repo, pull, timeout)) if pull.reviews else []
    return pull._replace(failed_checks=failed, comments=comments)


def _end_of_log(repo: Repo, pull: Pull, job: int, timeout: float) -> str:
    """Return a job's log up to its last error. What follows that is only the clean-up."""
    route = f"actions/jobs/{job}/logs"
    try:
        try:
            text = forge.api(repo, pull.url, route, timeout=timeout)
        except PccError as error:
            # Newer versions of gh print colours only with a flag that older ones refuse.
            if _RAW not in str(error):
                raise
            text = forge.api(repo, pull.url, route, _RAW, timeout=timeout)
    except PccError as error:
        return f"{_NO_LOG}: {error}"
    lines = text.splitlines()
    last = max((n for n, line in enumerate(lines) if "##[error]" in line), default=len(lines))
    end = "\n".join(lines[: last + 1][-_LOG_LINES:])
    return wording.without_escapes(_TIMESTAMP.sub("", end))[-_LONGEST_TEXT:]


def _comments(repo: Repo, pull: Pull, timeout: float) -> Iterator[Record]:
    """Yield the requests for changes, and the comments of threads that are not resolved."""
    for review in _nodes(repo, pull, "latestOpinionatedReviews", _REVIEW, timeout):
        if review["state"] == "CHANGES_REQUESTED" and _counts(review, review):
            yield _comment(review, {})
    for thread in _nodes(repo, pull, "reviewThreads", _THREAD, timeout):
        for index, said in enumerate(_unresolved(repo, pull, thread, timeout)):
            # An agent's own answer to a reviewer must not come back to it as a review.
            is_ours = said["state"] == "PENDING" or (index and said["viewerDidAuthor"])
            if not is_ours and _counts(said, said["pullRequestReview"] or {}):
                yield _comment(said, thread)


def _unresolved(repo: Repo, pull: Pull, thread: dict[str, Any], timeout: float) -> Iterator[Any]:
    """Yield every comment of THREAD, unless it is resolved."""
    if thread["isResolved"]:
        return
    page = thread["comments"]
    yield from filter(None, page["nodes"])
    while page["pageInfo"]["hasNextPage"]:
        asked = {"id": thread["id"], "after": page["pageInfo"]["endCursor"]}
        answer = forge.graphql(repo, pull.url, _MORE_COMMENTS, asked, timeout=timeout)
        page = answer["node"]["comments"]
        yield from filter(None, page["nodes"])


def _counts(said: dict[str, Any], review: dict[str, Any]) -> bool:
    """Return whether its author can push, or is an app. Strangers must not steer an agent."""
    is_app = (said["author"] or {}).get("__typename") == "Bot"
    return is_app or bool(review.get("authorCanPushToRepository"))


def _comment(said: dict[str, Any], thread: dict[str, Any]) -> Record:
    return {
        "id": said["id"],
        "author": (said["author"] or {}).get("login", "ghost"),
        "path": thread.get("path"),
        "line": thread.get("line"),
        "message": said["body"][:_LONGEST_TEXT].strip() or "(Changes are requested.)",
    }


def _nodes(repo: Repo, pull: Pull, listing: str, fields: str, timeout: float) -> Iterator[Any]:
    """Yield what every page of a LISTING has."""
    asked = f"{listing}(first: 100, after: $after) {{ {_PAGING} nodes {{ {fields} }} }}"
    after = None
    while True:
        answer = forge.query(repo, pull.url, "PullReviews", asked, after=after, timeout=timeout)
        yield from filter(None, answer[listing]["nodes"])
        if not answer[listing]["pageInfo"]["hasNextPage"]:
            return
        after = answer[listing]["pageInfo"]["endCursor"]


def tell(db: Store, workspace: Workspace, pull: Pull, known: Pull | None) -> list[str]:
    """Put what is new since KNOWN in the workspace's inbox. Return each notice's first line."""
    known = known or pull._replace(failed_checks=(), comments=())
    runs = {(known.head, check["name"], check["url"]) for check in known.failed_checks}
    failed = [c for c in pull.failed_checks if (pull.head, c["name"], c["url"]) not in runs]
    heard = {comment["id"] for comment in known.comments}
    comments = [comment for comment in pull.comments if comment["id"] not in heard]
    what, notices = f"#{pull.number}, the pull request of {workspace.name}", []
    if failed:
        logs = pull_feedback.checks(failed, _NOTICE_ROOM, "| ")
        notices.append((event_kinds.CHECKS_FAILED, f"Checks fail on {what}: {pull.url}", logs))
    if comments:
        quoted = f"{pull_feedback.WARNING}\n{pull_feedback.comments(comments, _NOTICE_ROOM)}"
        notices.append((event_kinds.REVIEW_COMMENTS, f"Comments on {what}: {pull.url}", quoted))
    data: event_kinds.OfPull = {"name": workspace.name, "number": pull.number, "url": pull.url}
    for kind, headline, body in notices:
        text = f"{log.printable(headline)}\n{body}"
        events.post(db, workspace.repo, kind, text, to=workspace.id, data=data)
    return [log.printable(headline) for _, headline, _ in notices]
