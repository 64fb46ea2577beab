import socket

import pytest

from pcc_common.vcs import forge as gh
from support.forge import Forge
from support.world import commit, git, records, run

WATCH = "pcc-merge-watch"


@pytest.fixture
def colleague(repo, scratch):
    """Another clone of the repository's remote."""
    git(scratch, "clone", "-q", "--bare", repo, "remote.git")
    git(repo, "remote", "add", "up", "../remote.git")
    git(scratch, "clone", "-q", "remote.git", "colleague")
    return scratch / "colleague"


@pytest.fixture
def forge(repo):
    with Forge(repo) as running:
        yield running


def test_a_merge_on_the_remote_is_found_once_and_no_local_ref_moves(scene, repo, colleague):
    git(colleague, "switch", "-qc", "theirs")
    commit(colleague, {"theirs": "1"})
    git(colleague, "push", "-q", "origin", "theirs")
    assert scene.subscribe("up/theirs")["branch"] == "theirs"
    tip = commit(colleague, {"theirs": "2"})
    git(colleague, "push", "-q", "origin", "theirs")
    assert scene.poll() == []
    git(colleague, "push", "-q", "origin", "theirs:main", ":theirs")
    before = git(repo, "rev-parse", "main")
    found = scene.poll("how", "source_commit", "target_ref")
    assert found == [("fast_forward", tip, "refs/remotes/up/main")]
    assert git(repo, "rev-parse", "main") == before
    assert not (repo / ".git/FETCH_HEAD").exists()
    git(repo, "merge", "-q", "up/main")
    assert scene.poll() == []


def test_a_branch_that_the_user_pushes_keeps_its_lease(scene, repo, colleague):
    ours = scene.branch("api")
    git(repo, "push", "-q", "up", "api")
    scene.subscribe("api")
    git(colleague, "push", "-qf", "origin", "main:api")
    assert scene.poll() == []
    assert git(repo, "rev-parse", "up/api") == ours


@pytest.mark.parametrize("trouble", ["missing", "silent"])
def test_a_remote_out_of_reach_is_a_warning(scene, repo, monkeypatch, trouble):
    scene.branch("api")
    scene.subscribe("api")
    scene.land("api")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"git://127.0.0.1:{silent.getsockname()[1]}/x" if trouble == "silent" else "../gone"
        git(repo, "remote", "add", "origin", url)
        monkeypatch.setenv("PCC_MERGE_WATCH_TIMEOUT", "0.5")
        assert run(WATCH, "status", "api", "--offline").stderr == ""
        done = run(WATCH, "poll", "--field", "branch")
    assert done.stdout == "api\n"
    assert "cannot fetch origin" in done.stderr


def check(name, conclusion, started="2026-01-01T00:00:00Z"):
    status = "COMPLETED" if conclusion else "IN_PROGRESS"
    facts = {"name": name, "status": status, "conclusion": conclusion, "startedAt": started}
    return {"__typename": "CheckRun", **facts}


def test_the_forge_tells_of_checks_and_of_a_squash_that_was_settled_by_hand(scene, repo, forge):
    auth = scene.workspace("auth", {"auth.py": "ours"})
    git(repo, "push", "-q", "origin", auth["branch"])
    pull = forge.open(auth["branch"])
    forge.open(auth["branch"], isCrossRepository=True)
    rerun = check("test", "SUCCESS", "2026-01-02T00:00:00Z")
    for checks, worst in (
        ([check("lint", "SKIPPED"), check("test", None)], "pending"),
        ([rerun, {"__typename": "StatusContext", "context": "ci", "state": "ERROR"}], "failing"),
        ([rerun, check("test", "FAILURE")], "passing"),
    ):
        pull["checks"] = checks
        assert scene.poll() == []
        asked = len(forge.operations)
        (shown,) = records(WATCH, "pulls")
        assert (shown["number"], shown["name"], shown["checks"]) == (1, "auth", worst)
        assert len(forge.operations) == asked

    landed = forge.merge(pull, {"auth.py": "by hand"})
    assert scene.poll("how", "target_commit", "merged_by") == [("squash", landed, "maintainer")]
    asked = len(forge.operations)
    assert scene.poll() == []
    assert len(forge.operations) == asked
    assert records(WATCH, "pulls")[0]["state"] == "merged"
    assert records("pcc-session", "cleanup", "auth")[0]["state"] == "landed"
    assert scene.poll() == []


def test_a_check_that_fails_for_one_event_on_a_later_page_is_failing(scene, repo, forge):
    scene.branch("api")
    git(repo, "push", "-q", "origin", "api")
    scene.subscribe("api")
    pull, forge.page = forge.open("api"), 2
    for name in ("lint", "types"):
        forge.check(pull, name, "SUCCESS")
    forge.check(pull, "test", "FAILURE", event="pull_request")
    forge.check(pull, "test", "SUCCESS", event="push")
    scene.poll()
    assert records(WATCH, "pulls")[0]["checks"] == "failing"


def test_a_merged_pull_request_counts_only_if_it_held_the_tip(scene, repo, forge, scratch):
    for name in ("ahead", "behind"):
        scene.branch(name)
        git(repo, "push", "-q", "origin", name)
        scene.subscribe(name)
    scene.branch("ahead", {"unpushed": "1"})
    git(scratch, "clone", "-q", "-b", "behind", forge.remote, "reviewer")
    commit(scratch / "reviewer", {"behind.txt": "a suggestion"})
    git(scratch / "reviewer", "push", "-q")
    for name in ("ahead", "behind"):
        forge.merge(forge.open(name), {f"{name}.txt": "by hand"})
    assert scene.poll() == [("behind", "squash")]

    git(repo, "branch", "-D", "behind")
    git(repo, "fetch", "-q", "--prune")
    git(repo, "branch", "--no-track", "behind", "origin/main")
    run(WATCH, "status", "behind", status=1)


def test_a_pull_request_beyond_the_first_page_is_found(scene, repo, forge, monkeypatch):
    monkeypatch.setattr(gh, "PAGE", 2)
    scene.branch("api")
    git(repo, "push", "-q", "origin", "api")
    scene.subscribe("api")
    forge.merge(forge.open("api"), {"api.txt": "by hand"})
    for name in ("newer", "newest"):
        forge.open(name, state="CLOSED")
    assert scene.poll() == [("api", "squash")]


def test_a_failing_gh_is_a_warning_and_one_without_a_login_is_not(scene, forge, monkeypatch):
    scene.branch("api")
    scene.subscribe("api")
    forge.broken = True
    assert "going by git alone" in run(WATCH, "poll").stderr
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.delenv("GH_HOST")
    assert run(WATCH, "poll").stderr == ""
