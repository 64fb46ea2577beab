"""Asking the forge to merge a pull request as soon as its rules allow."""

from pcc_common.errors import PccError
from pcc_common.vcs import forge
from pcc_common.vcs.forge import Pull
from pcc_common.vcs.repos import Repo
from pcc_merge.pulls.opening import GH_TIMEOUT

_FACTS = "id isMergeQueueEnabled mergeStateStatus repository { viewerDefaultMergeMethod }"
_ENQUEUE = """mutation PullEnqueue($input: EnqueuePullRequestInput!) {
  enqueuePullRequest(input: $input) { clientMutationId } }"""


def request(repo: Repo, pull: Pull, remote: str, *, only_queue: bool) -> bool:
    """Turn auto-merge on for the head of PULL, or queue it. Return whether that was asked for.

    ONLY_QUEUE asks only where the target has a merge queue. A refusal by the forge is raised.
    """
    try:
        return _request(repo, pull, remote, only_queue)
    except PccError as error:
        # GitHub found, between gh's two calls, that there is nothing to wait for.
        if "is in clean status" not in str(error):
            raise
        return _request(repo, pull, remote, only_queue)


def _request(repo: Repo, pull: Pull, remote: str, only_queue: bool) -> bool:
    facts = forge.query(repo, pull.url, "PullMerging", _FACTS, timeout=GH_TIMEOUT)
    with forge.reading():
        has_queue, is_ready = facts["isMergeQueueEnabled"], facts["mergeStateStatus"] == "CLEAN"
        method = [] if has_queue else [f"--{facts['repository']['viewerDefaultMergeMethod']}"]
    if has_queue and is_ready:
        # gh would turn auto-merge on, which waits for a change that never comes.
        asked = {"pullRequestId": facts["id"], "expectedHeadOid": pull.head}
        forge.graphql(repo, pull.url, _ENQUEUE, {"input": asked}, timeout=GH_TIMEOUT)
    elif has_queue or not only_queue:
        flags = ("--auto", f"--match-head-commit={pull.head}", *map(str.lower, method))
        forge.gh(repo, "pr", "merge", str(pull.number), *flags, remote=remote, timeout=GH_TIMEOUT)
    return bool(has_queue or not only_queue)
