"""GitHub's API on loopback, over a bare repository, for the real gh to talk to.

gh speaks plain HTTP to the host `github.localhost`, and is told that this server is its proxy, for
HTTPS too. So whatever it tries to reach, it reaches only this.
"""

import json
import os
import re
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import world

HOST = "github.localhost"
PAGE = 100
REPO = "repos/owner/project"
RATE_LIMIT = "API rate limit exceeded for user ID 1."
MERGING = {
    "PullRequestAutoMerge": "enablePullRequestAutoMerge",
    "PullRequestMerge": "mergePullRequest",
    "PullEnqueue": "enqueuePullRequest",
}
LONGEST = {"title": 256, "body": 65536}


def real_gh():
    ours = world.ROOT / ".venv/conda/bin/gh"
    return ours if ours.exists() else world.needs("gh")


def _now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Forge:
    """While it is open, REPO has it as `origin`, and the environment has a gh logged in to it."""

    def __init__(self, repo):
        self.scratch = repo.parent
        self.remote = self.scratch / "remote.git"
        world.git(self.scratch, "clone", "-q", "--bare", repo, self.remote)
        world.git(repo, "remote", "add", "origin", self.remote)
        world.git(repo, "fetch", "-q")
        (self.scratch / "bin").mkdir(exist_ok=True)
        (self.scratch / "bin/gh").symlink_to(real_gh())
        self.pulls, self.operations, self.broken = [], [], False
        self.protected, self.owners, self.logs = set(), [], {}
        self.page, self.allows_auto_merge, self.has_queue = PAGE, True, False
        self.limited = set()
        """The APIs whose rate limit is used up, of `graphql` and `rest`."""
        self.merge_state, self.unreadable = "BLOCKED", set()
        """What a fresh head has to wait for, and the numbers that give an error by themselves."""
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.forge = self

    def __enter__(self):
        proxy = f"http://127.0.0.1:{self.server.server_port}"
        os.environ.update(
            HTTP_PROXY=proxy,
            HTTPS_PROXY=proxy,
            GH_HOST=HOST,
            GH_REPO=f"{HOST}/owner/project",
            GH_TOKEN="dummy",
            GH_TELEMETRY="0",
            DO_NOT_TRACK="1",
        )
        threading.Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def open(self, branch, base="main", **fields):
        number = len(self.pulls) + 1
        self.pulls.append(
            {
                "id": f"PR_{number}",
                "number": number,
                "url": f"http://{HOST}/owner/project/pull/{number}",
                "title": branch,
                "body": "",
                "state": "OPEN",
                "isDraft": False,
                "isCrossRepository": False,
                "headRefName": branch,
                "headRefOid": "0" * 40,
                "baseRefName": base,
                "createdAt": _now(),
                "mergedAt": None,
                "mergedBy": None,
                "mergeCommit": None,
                "mergeable": "MERGEABLE",
                "mergeStateStatus": self.merge_state,
                "isInMergeQueue": False,
                "autoMergeRequest": None,
                "checks": [],
                "reviewThreads": [],
                "latestOpinionatedReviews": [],
                **fields,
            }
        )
        if tip := self._tip(branch):
            world.git(self.remote, "update-ref", f"refs/pull/{number}/head", tip)
        return self.pulls[-1]

    def protect(self, branch):
        """Refuse pushes to BRANCH, but for the forge's own merges."""
        self.protected.add(branch)
        hook = self.remote / "hooks/update"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f'#!/bin/sh\n[ "$1" != refs/heads/{branch} ] || [ -n "$FORGE_MERGES" ]\n')
        hook.chmod(0o755)

    def check(self, pull, name, conclusion, log="", event="pull_request"):
        """Add a run of a job in GitHub Actions. A push takes the runs away."""
        job = len(self.logs) + 1
        self.logs[job] = "".join(f"2026-01-01T00:00:00.0000000Z {x}\n" for x in log.splitlines())
        suite = {"workflowRun": {"event": event, "workflow": {"name": "CI"}}}
        run = {"databaseId": job, "name": name, "conclusion": conclusion, "checkSuite": suite}
        self._shown(pull)["checks"].append(run | {"detailsUrl": f"{pull['url']}/checks/{job}"})

    def comment(self, pull, author, body, path=None, line=None, can_push=True, resolved=False):
        """Start a review thread on PATH, or without one ask for changes. Returns what it made."""
        count = len(pull["reviewThreads"]) + len(pull["latestOpinionatedReviews"])
        said = {"id": f"C_{count}", "author": {"login": author}, "body": body}
        said |= {"state": "SUBMITTED", "viewerDidAuthor": False}
        access = {"authorCanPushToRepository": can_push}
        if not path:
            pull["latestOpinionatedReviews"].append(said | access | {"state": "CHANGES_REQUESTED"})
            return pull["latestOpinionatedReviews"][-1]
        thread = {"id": f"T_{pull['number']}_{count}", "isResolved": resolved}
        thread |= {"path": path, "line": line, "comments": [said | {"pullRequestReview": access}]}
        pull["reviewThreads"].append(thread)
        return thread

    def reply(self, thread, author, body, ours=False):
        said = {"id": f"{thread['id']}_{len(thread['comments'])}", "author": {"login": author}}
        thread["comments"].append(
            thread["comments"][0] | said | {"body": body, "viewerDidAuthor": ours}
        )

    def conflict(self, pull):
        """Say that it conflicts with its base, until the next push."""
        self._shown(pull).update(mergeable="CONFLICTING", mergeStateStatus="DIRTY")

    def commit(self, branch, files, message="Theirs"):
        """Put somebody else's commit on BRANCH."""
        clone = tempfile.mkdtemp(dir=self.scratch)
        world.git(self.scratch, "clone", "-q", "-b", branch, self.remote, clone)
        commit = world.commit(clone, files, message)
        world.run("git", "-C", clone, "push", "-q", "origin", "HEAD", env={"FORGE_MERGES": "1"})
        return commit

    def merge(self, pull, files):
        """Squash it as a person does who settles conflicts by hand: FILES is what lands."""
        self._shown(pull)
        commit = self.commit(pull["baseRefName"], files, f"{pull['title']} (#{pull['number']})")
        world.git(self.remote, "update-ref", f"refs/pull/{pull['number']}/head", pull["headRefOid"])
        world.git(self.remote, "update-ref", "-d", f"refs/heads/{pull['headRefName']}")
        pull.update(
            state="MERGED",
            mergedAt=_now(),
            mergedBy={"id": "U_1", "login": "maintainer"},
            mergeCommit={"oid": commit},
        )
        return commit

    def _tip(self, branch):
        asked = ("rev-parse", "-q", "--verify", f"refs/heads/{branch}")
        return world.run("git", "-C", self.remote, *asked, status=None).stdout.strip()

    def _shown(self, pull):
        if pull["state"] == "OPEN" and not pull["isCrossRepository"]:
            old, new = pull["headRefOid"], self._tip(pull["headRefName"])
            pull["headRefOid"] = new or old
            if new and old not in (new, "0" * 40):
                pull.update(checks=[], mergeable="MERGEABLE", mergeStateStatus=self.merge_state)
        return pull

    def _page(self, items, after, size=PAGE):
        start = int(after or 0)
        end = start + min(size, self.page)
        more = {"hasNextPage": end < len(items), "endCursor": str(end)}
        return {"nodes": items[start:end], "totalCount": len(items), "pageInfo": more}

    def _node(self, pull, query, after=None):
        self._shown(pull)
        rollup = {"contexts": self._page(pull["checks"], after)} if pull["checks"] else None
        commit = {"oid": pull["headRefOid"], "statusCheckRollup": rollup}
        node = {**pull, "commits": {"nodes": [{"commit": commit}]}}
        node |= {
            n: self._page(pull[n], after) for n in ("reviewThreads", "latestOpinionatedReviews")
        }
        node["reviewThreads"]["nodes"] = [
            thread | {"comments": self._page(thread["comments"], None)}
            for thread in node["reviewThreads"]["nodes"]
        ]
        node["reviews"] = self._page(pull["reviewThreads"] + pull["latestOpinionatedReviews"], 0)
        node["repository"] = {"viewerDefaultMergeMethod": "SQUASH"}
        node["isMergeQueueEnabled"] = self.has_queue
        return {field: value for field, value in node.items() if re.search(rf"\b{field}\b", query)}

    def answer(self, query, variables):
        operation = re.search(r"(?:query|mutation) (\w+)", query)[1]
        self.operations.append(operation)
        if owner := variables.get("owner"):
            self.owners.append(owner)
        if self.broken:
            raise LookupError("Something went wrong")
        for size in [*map(int, re.findall(r"first: ?(\d+)", query)), variables.get("limit", 0)]:
            if size > PAGE:
                raise LookupError(f"Requesting {size} records exceeds the `first` limit of {PAGE}")
        if operation == "ThreadComments":
            (thread,) = (
                t for p in self.pulls for t in p["reviewThreads"] if t["id"] == variables["id"]
            )
            return {"node": {"comments": self._page(thread["comments"], variables["after"])}}
        if operation in ("PullRequestList", "PullRequestForBranch"):
            head = variables.get("headBranch") or variables.get("headRefName")
            states = variables.get("state") or variables.get("states") or ["OPEN"]
            found = [p for p in self.pulls[::-1] if head in (None, p["headRefName"])]
            found = [p for p in found if p["state"] in states]
            page = self._page(found, variables.get("endCursor"), variables.get("limit", 30))
            page["nodes"] = [self._node(pull, query) for pull in page["nodes"]]
            return {"repository": {"pullRequests": page}}
        if number := variables.get("number") or variables.get("pr_number"):
            if number > len(self.pulls):
                raise LookupError(f"Could not resolve to a PullRequest with the number of {number}")
            if number in self.unreadable:
                raise LookupError("Something went wrong while executing your query")
            node = self._node(self.pulls[number - 1], query, variables.get("after"))
            return {"repository": {"pullRequest": node}}
        if operation in MERGING:
            self._ask_to_merge(operation, variables["input"])
            return {MERGING[operation]: {"clientMutationId": ""}}
        if "__type" in query:  # gh asks which features the host has.
            fields = {"fields": [{"name": "isInMergeQueue"}, {"name": "event"}]}
            return dict.fromkeys(re.findall(r"(\w+): ?__type", query), fields)
        if operation == "RepositoryInfo":
            about = {"id": "R_1", "name": "project", "owner": {"login": variables["owner"]}}
            more = {"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}
            return {"repository": about | more}
        if operation == "PullRequestCreate":
            return {"createPullRequest": {"pullRequest": self._create(variables["input"])}}
        raise LookupError(f"the stand-in does not know {operation}")

    def _ask_to_merge(self, operation, asked):
        pull = self._shown(next(p for p in self.pulls if p["id"] == asked["pullRequestId"]))
        if asked["expectedHeadOid"] != pull["headRefOid"]:
            raise LookupError("Head branch was modified. Review and try the merge again.")
        is_ready = pull["mergeStateStatus"] == "CLEAN"
        if operation != "PullRequestAutoMerge" and not is_ready:
            raise LookupError("Required status checks are expected.")
        if operation == "PullEnqueue":
            pull["isInMergeQueue"] = True
        elif operation == "PullRequestMerge":
            base, head = pull["baseRefName"], pull["headRefOid"]
            paths = world.git(self.remote, "diff", "--name-only", f"{base}...{head}").split()
            show = ("git", "-C", self.remote, "show")
            self.merge(pull, {path: world.run(*show, f"{head}:{path}").stdout for path in paths})
        elif not self.allows_auto_merge:
            raise LookupError("Auto merge is not allowed for this repository")
        elif is_ready:
            raise LookupError("Pull request Pull request is in clean status")
        else:
            method = asked.get("mergeMethod")
            pull["autoMergeRequest"] = {"enabledAt": _now(), "mergeMethod": method}

    def _create(self, asked):
        owner, _, branch = asked["headRefName"].rpartition(":")
        if not self._tip(asked["baseRefName"]) or not (owner or self._tip(branch)):
            raise LookupError("Head sha can't be blank, Base sha can't be blank")
        same = ("OPEN", branch, asked["baseRefName"], owner)
        for p in self.pulls:
            if (p["state"], p["headRefName"], p["baseRefName"], p.get("owner", "")) == same:
                raise LookupError(f"A pull request already exists for {asked['headRefName']}.")
        for field, longest in LONGEST.items():
            if len(asked[field]) > longest:
                raise LookupError(f"{field.title()} is too long (maximum is {longest} characters)")
        pull = self.open(
            branch,
            asked["baseRefName"],
            title=asked["title"],
            body=asked["body"],
            isDraft=asked["draft"],
            isCrossRepository=bool(owner),
            owner=owner,
        )
        return {"id": pull["id"], "url": pull["url"]}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        forge, request = self.server.forge, json.loads(self._body())
        if not self._admits("graphql"):
            return None
        if "graphql" in forge.limited:  # Unlike the REST API, this answers 200.
            return self._reply({"errors": [{"type": "RATE_LIMITED", "message": RATE_LIMIT}]})
        try:
            data = forge.answer(request["query"], request.get("variables") or {})
        except LookupError as error:
            return self._reply({"errors": [{"message": str(error)}]})
        return self._reply({"data": data})

    def do_GET(self):
        forge = self.server.forge
        if blob := re.fullmatch(r".*/blobs/(\d+)", self.path):
            return self._send("text/plain", f"\ufeff{forge.logs[int(blob[1])]}")
        if not (route := self._admits(rf"{REPO}/(?:actions/jobs/(\d+)/logs|branches/(.+))")):
            return None
        job, branch = route.groups()
        if branch:
            return self._reply({"name": branch, "protected": branch in forge.protected})
        if not forge.logs[int(job)]:
            return self._refuse(410, "Gone")
        self.send_response(302)
        self.send_header("Location", f"http://api.{HOST}/blobs/{job}")
        return self.end_headers()

    def do_PATCH(self):
        body = json.loads(self._body())["body"]
        if not (route := self._admits(rf"{REPO}/pulls/(\d+)")):
            return None
        if len(body) > LONGEST["body"]:
            return self._refuse(422, "Validation Failed")
        self.server.forge.pulls[int(route[1]) - 1]["body"] = body
        return self._reply({"number": int(route[1]), "body": body})

    def _admits(self, route):
        """Return the match of ROUTE, or answer with GitHub's error and return None."""
        if not (found := re.fullmatch(f"http://api.{HOST}/{route}", self.path)):
            return self._refuse(404, "Not Found")
        if self.headers["Authorization"] != "token dummy":
            return self._refuse(401, "Bad credentials")
        if route != "graphql" and "rest" in self.server.forge.limited:
            return self._refuse(403, RATE_LIMIT)
        return found

    def _refuse(self, status, message):
        self._send("application/json", json.dumps({"message": message}), status)

    def _body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _reply(self, answer):
        self._send("application/json", json.dumps(answer))

    def _send(self, kind, text, status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
