"""GitHub's API on loopback, over a bare repository, for the real gh to talk to.

gh speaks plain HTTP to the host `github.localhost`, and is told that this server is its proxy, for
HTTPS too. So whatever it tries to reach, it reaches only this.
"""

import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support import world

HOST = "github.localhost"
PAGE = 100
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
        self.protected = set()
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
                "checks": [],
                **fields,
            }
        )
        return self.pulls[-1]

    def merge(self, pull, files):
        """Squash it as a person does who settles conflicts by hand: FILES is what lands."""
        self._shown(pull)
        clone = self.scratch / f"merging-{pull['number']}"
        world.git(self.scratch, "clone", "-q", "-b", pull["baseRefName"], self.remote, clone)
        commit = world.commit(clone, files, f"{pull['title']} (#{pull['number']})")
        world.git(self.remote, "update-ref", f"refs/pull/{pull['number']}/head", pull["headRefOid"])
        world.git(clone, "push", "-q", "origin", "HEAD", f":{pull['headRefName']}")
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
            pull["headRefOid"] = self._tip(pull["headRefName"]) or pull["headRefOid"]
        return pull

    def _node(self, pull, query):
        contexts = {"nodes": pull["checks"], "pageInfo": {"hasNextPage": False}}
        checks = {"nodes": [{"commit": {"statusCheckRollup": {"contexts": contexts}}}]}
        node = {**self._shown(pull), "statusCheckRollup": checks}
        return {field: value for field, value in node.items() if re.search(rf"\b{field}\b", query)}

    def answer(self, query, variables):
        operation = re.search(r"(?:query|mutation) (\w+)", query)[1]
        self.operations.append(operation)
        if self.broken:
            raise LookupError("Something went wrong")
        if operation in ("PullRequestList", "PullRequestForBranch"):
            head = variables.get("headBranch") or variables.get("headRefName")
            states = variables.get("state") or variables.get("states") or ["OPEN"]
            found = [p for p in self.pulls[::-1] if head in (None, p["headRefName"])]
            found = [p for p in found if p["state"] in states]
            start, size = int(variables.get("endCursor") or 0), variables.get("limit", 30)
            if size > PAGE:
                raise LookupError(f"Requesting {size} records exceeds the `first` limit of {PAGE}")
            nodes = [self._node(pull, query) for pull in found[start : start + size]]
            more = {"hasNextPage": start + size < len(found), "endCursor": str(start + size)}
            page = {"nodes": nodes, "totalCount": len(found), "pageInfo": more}
            return {"repository": {"pullRequests": page}}
        if operation == "RepositoryInfo":
            about = {"id": "R_1", "name": "project", "owner": {"login": "owner"}}
            more = {"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}
            return {"repository": about | more}
        if operation == "PullRequestCreate":
            return {"createPullRequest": {"pullRequest": self._create(variables["input"])}}
        raise LookupError(f"the stand-in does not know {operation}")

    def _create(self, asked):
        owner, _, branch = asked["headRefName"].rpartition(":")
        if not self._tip(asked["baseRefName"]) or not (owner or self._tip(branch)):
            raise LookupError("Head sha can't be blank, Base sha can't be blank")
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
        if request := self._request("graphql"):
            try:
                data = self.server.forge.answer(request["query"], request.get("variables"))
                self._reply({"data": data})
            except LookupError as error:
                self._reply({"errors": [{"message": str(error)}]})

    def do_GET(self):
        route = f"http://api.{HOST}/repos/owner/project/branches/"
        if not self.path.startswith(route):
            return self.send_error(404)
        name = self.path.removeprefix(route)
        return self._reply({"name": name, "protected": name in self.server.forge.protected})

    def do_PATCH(self):
        if request := self._request(r"repos/owner/project/pulls/\d+"):
            pull = self.server.forge.pulls[int(self.path.rpartition("/")[2]) - 1]
            if len(request["body"]) > LONGEST["body"]:
                self.send_error(422)
                return
            pull["body"] = request["body"]
            self._reply({"number": pull["number"], "body": pull["body"]})

    def _request(self, route):
        if not re.fullmatch(f"http://api.{HOST}/{route}", self.path):
            return self.send_error(404)
        if self.headers["Authorization"] != "token dummy":
            return self.send_error(401)
        return json.loads(self._body())

    def _body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _reply(self, answer):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
