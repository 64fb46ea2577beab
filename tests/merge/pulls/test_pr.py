import json
import subprocess
from pathlib import Path

import pytest

from pcc_common.state import store
from pcc_common.vcs import forge as vcs_forge
from pcc_common.vcs import repos
from support import world
from support.forge import HOST, Forge
from support.world import commit, git, records, run


@pytest.fixture
def forge(repo):
    with Forge(repo) as running:
        yield running


def workspace(name, *messages):
    (made,) = world.records("pcc-session", "create", "--name", name, cwd=".")
    for message in messages:
        commit(made["path"], {f"{name}.txt": message}, message)
    return made


def test_a_workspace_is_pushed_and_gets_one_pull_request_however_often_it_is_asked(forge):
    auth = workspace("auth", "-Add `login` $(now)\n\nIt was missing.")
    path, branch = auth["path"], auth["branch"]
    world.write(path, {"scratch.txt": "not yet"})
    racing = [
        subprocess.Popen(
            ["pcc-merge", "pr", "--draft"], cwd=path, stdout=subprocess.PIPE, text=True
        )
        for _ in range(2)
    ]
    both = [world.checked_records(child.communicate()[0])[0] for child in racing]
    assert sorted(pull["created"] for pull in both) == [False, True]
    assert {(p["number"], p["state"], p["name"]) for p in both} == {(1, "draft", "auth")}
    (pull,) = forge.pulls
    assert (pull["title"], pull["body"]) == ("-Add `login` $(now)", "It was missing.")
    assert (pull["headRefName"], pull["baseRefName"]) == (branch, "main")

    git(path, "commit", "-q", "--amend", "-m", "Reworded")
    again = run("pcc-merge", "pr", "auth")
    assert "uncommitted work" in again.stderr
    assert git(forge.remote, "rev-parse", branch) == git(path, "rev-parse", "HEAD")

    forge.merge(pull, {"auth.txt": "by hand"})
    (done,) = records("pcc-merge", "pr", branch)
    assert (done["state"], done["created"], len(forge.pulls)) == ("merged", False, 1)
    assert git(forge.remote, "branch", "--list", branch) == ""
    commit(path, {"auth.txt": "more"})
    assert records("pcc-merge", "pr", "auth")[0]["number"] == 2


def test_tasks_that_succeeded_get_pull_requests_that_link_each_other(forge, repo, scratch):
    made = {name: workspace(name, "One", "Two") for name in ("login", "search", "broken")}
    tasks = [
        {"type": "task", "repo": str(repo), "name": name, "status": status, "branch": branch}
        for name, status, branch in (
            ("login", "succeeded", made["login"]["branch"]),
            ("broken", "failed", made["broken"]["branch"]),
            ("idle", "succeeded", None),
            ("search", "succeeded", made["search"]["branch"]),
        )
    ]
    done = run("pcc-merge", "pr", "-", cwd=scratch, stdin="\n".join(map(json.dumps, tasks)))
    assert [pull["name"] for pull in world.checked_records(done.stdout)] == ["login", "search"]
    assert done.stderr.splitlines() == [
        "pcc-merge: no pull request for broken: its status is failed.",
        "pcc-merge: no pull request for idle: it changed nothing.",
    ]
    login, search = forge.pulls
    assert login["body"].startswith("- One\n- Two\n")
    assert "- #2\n" in login["body"] and "#1" not in login["body"] and "- #1\n" in search["body"]

    login["body"] = f"A person's words.\r\n\r\n{login['body']}\r\nAnd more."
    search["state"] = "CLOSED"
    run("pcc-merge", "pr", "broken", "--title", "Mine", "--body", "Text")
    assert (forge.pulls[2]["title"], forge.pulls[2]["body"][:5]) == ("Mine", "Text\n")
    assert login["body"].startswith("A person's words.") and login["body"].endswith("And more.")
    assert "- #3\n" in login["body"] and "#2" not in login["body"]


def test_what_must_not_go_out_is_refused_and_the_rest_of_the_batch_goes_on(forge):
    workspace("empty")
    held, _ = workspace("held", "Add a key"), workspace("fine", "Fine")
    store.connect().update("workspaces", held["id"], {"hold": "it adds a secret"})
    done = run("pcc-merge", "pr", "empty", "held", "nope", "main", "fine", status=2)
    assert [pull["name"] for pull in world.checked_records(done.stdout)] == ["fine"]
    causes = ("has no commit", "it adds a secret", "no workspace or branch", "the target itself")
    for line, cause in zip(done.stderr.splitlines(), causes, strict=True):
        assert cause in line
    assert git(forge.remote, "branch", "--list", held["branch"]) == ""
    assert records("pcc-merge", "pr", "held", "--accept")[0]["created"]
    assert records("pcc-merge", "pr", "-") == []


def test_a_commit_that_somebody_else_pushed_is_never_overwritten(forge, repo, scratch):
    auth = workspace("auth", "One")
    run("pcc-merge", "pr", "auth")
    git(scratch, "clone", "-q", "-b", auth["branch"], forge.remote, "theirs")
    theirs = commit(scratch / "theirs", {"theirs": "1"})
    git(scratch / "theirs", "push", "-q")
    commit(auth["path"], {"ours": "1"})
    for _ in ("unfetched", "fetched"):
        assert "has commits that were never here" in run("pcc-merge", "pr", "auth", status=1).stderr
        git(repo, "fetch", "-q")
    assert git(forge.remote, "rev-parse", auth["branch"]) == theirs


def test_a_branch_goes_to_the_fork_that_git_pushes_to(forge, repo, scratch):
    git(scratch, "init", "-q", "--bare", "me/project.git")
    git(repo, "remote", "add", "fork", scratch / "me/project.git")
    git(repo, "config", "remote.pushDefault", "fork")
    git(repo, "switch", "-qc", "fix")
    tip = commit(repo, {"fix": "1"})
    assert records("pcc-merge", "pr")[0]["name"] is None
    assert git(scratch / "me/project.git", "rev-parse", "fix") == tip
    assert (forge.pulls[0]["owner"], git(forge.remote, "branch", "--list", "fix")) == ("me", "")


def test_nothing_is_pushed_unless_gh_works(forge, scratch, monkeypatch):
    auth = workspace("auth", "One")
    forge.broken = True
    assert "Something went wrong" in run("pcc-merge", "pr", "auth", status=3).stderr
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.delenv("GH_HOST")
    assert "gh auth login" in run("pcc-merge", "pr", "auth", status=3).stderr
    (scratch / "bin/gh").unlink()
    (scratch / "bin/git").symlink_to(world.needs("git"))
    pcc_merge = Path(world.COMMANDS, "pcc-merge")
    done = run(pcc_merge, "pr", "auth", status=3, env={"PATH": str(scratch / "bin")})
    assert "gh is not on PATH" in done.stderr
    assert git(forge.remote, "branch", "--list", auth["branch"]) == ""


def test_the_pull_request_goes_where_the_target_is_and_not_to_upstream(forge, repo, monkeypatch):
    monkeypatch.delenv("GH_REPO")
    git(repo, "remote", "set-url", "--push", "origin", forge.remote)
    git(repo, "remote", "set-url", "origin", f"http://{HOST}/owner/project.git")
    git(repo, "remote", "add", "upstream", f"http://{HOST}/elsewhere/project.git")
    workspace("auth", "Add login")
    assert records("pcc-merge", "pr", "auth")[0]["created"]
    assert forge.pulls[0]["isCrossRepository"] is False
    assert set(forge.owners) == {"owner"}

    forge.protected.add("main")
    world.write(repo, {"Makefile": "test:\n\ttrue\n"})
    assert "land.via" in run("pcc", "init", "--dry-run").stdout
    assert vcs_forge.pull(repos.at(str(repo)).repo, 1, remote="origin", timeout=60).is_open
    assert set(forge.owners) == {"owner"}

    git(repo, "config", "remote.upstream.gh-resolved", "base")
    run("pcc-merge", "pr", "auth")
    assert "elsewhere" in forge.owners


def test_a_sibling_is_linked_though_it_is_past_the_first_page(forge):
    workspace("auth", "Add login")
    workspace("search", "Add search")
    run("pcc-merge", "pr", "auth")
    forge.page = 2
    for name in ("one", "two"):
        forge.open(name)
    run("pcc-merge", "pr", "search")
    assert "- #1\n" in forge.pulls[-1]["body"]
