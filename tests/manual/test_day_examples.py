"""Each test runs the examples of the page that has its name. These are about the day's work."""

import os
import re
from pathlib import Path

import pytest

from front.terminal import Terminal
from manual import examples, test_box_examples
from manual.examples import parked
from support import world
from support.forge import Forge
from support.world import commit, eventually, git, records, write

pytestmark = pytest.mark.heavy


def screen_of(name):
    return world.run("pcc", "peek", name, status=None).stdout


def wait_until_idle(name):
    eventually(lambda: "Ready." in screen_of(name))
    eventually(lambda: records("pcc", "session", "show", name)[0]["activity"] == "idle")
    return Path(records("pcc", "session", "show", name)[0]["path"])


def init(page):
    del os.environ["PCC_LAND_TEST"]
    with Terminal("bash", "-c", page.take("pcc init")) as terminal:
        terminal.expect("[Y/n]")
        terminal.type("y\ny\nn\n")
        terminal.rest()
    assert records("pcc", "config", "get", "land.test")[0]["value"] == "make test"


def installed():
    pieces = records("pcc", "install", "--status")
    return sorted(piece["piece"] for piece in pieces if piece["state"] == "installed")


def statuses(found):
    return {one["name"]: one["status"] for one in found if one["type"] == "landing"}


def test_each_page_with_an_example_has_its_test():
    # The first has its own tests, and the second is made from the verbs' help.
    pages = {name for name, page in examples.NAMED.items() if examples.commands(page)}
    tests = {*globals(), *vars(test_box_examples), "test_recipes", "test_commands"}
    assert pages - tests == set()


def test_readme(page, repo, claude, tmux, native):
    init(page)
    page.run("pcc new")
    commit(wait_until_idle("auth"), {"login.py": "\n"})
    assert "auth" in page.run("pcc  ")
    with Terminal("bash", "-c", page.take("pcc go")) as terminal:
        terminal.expect("Ready.")
    assert statuses(page.records("pcc land")) == {"auth": "landed"}
    write(repo, {"tonight.md": "- Add a table\n"})
    page.run("--detach")
    world.run("pcc", "task", "wait", "--all")
    assert page.records("pcc summary")[0]["landed"] == 2
    page.leave("bin/demo")  # tests/front/test_demo.py runs it.
    page.leave("bin/test")


def test_guide(page, repo, claude, tmux, native):
    init(page)
    page.run("pcc new search")
    auth, search = map(wait_until_idle, ("auth", "search"))
    commit(auth, {"src/helpers.py": "\n" * 60, "src/app.py": "LIMIT = 2\n"})
    commit(search, {"src/app.py": "LIMIT = 3\n"})
    assert "+LIMIT = 3" in page.run("pcc diff")
    eventually(lambda: "Now add a test" in claude.model.heard)
    assert "LIMIT = 2" in page.run("radar", status=1)
    records("pcc", "review", "request", "--what", "Look", cwd=auth)
    assert page.records("submit")[0]["state"] == "submitted"
    assert statuses(page.records("land --all")) == {"auth": "landed"}
    eventually(lambda: {s["activity"] for s in records("pcc", "list")} == {"idle"})
    assert statuses(page.records("--idle", status=1)) == {"search": "conflict"}

    # Two of these stop at the conflict, which a person then edits.
    page.swap = {
        "git rebase main": "! git rebase main",
        "pcc merge suggest --apply": "! pcc merge suggest --apply; echo 'LIMIT = 5' > src/app.py",
    }
    page.run("pcc land search", env={"GIT_EDITOR": "true"})
    assert (repo / "src/app.py").read_text() == "LIMIT = 5\n"
    world.run("pcc", "stop", "auth", "search")

    write(repo, {"tonight.md": "- Add a table\n"})
    page.run("task list")
    world.run("pcc", "task", "wait", "--all")
    assert page.records("pcc summary")[0]["landed"] == 3
    parked(repo, "spike", {"spike.py": "\n"})
    page.run()
    assert [w["name"] for w in records("pcc", "session", "workspaces")] == []
    assert installed() == []


def test_status(page, claude, codex, tmux):
    page.run("pcc new search")
    for name in ("auth", "search"):
        wait_until_idle(name)
    assert "Ready." in page.run("pcc tell")
    eventually(lambda: "Now add a test" in str(codex.model.requests[-1]))
    with Terminal("bash", "-c", page.take("pcc go")) as terminal:
        terminal.expect("Ready.")
    page.run("pcc install")
    records("pcc", "review", "request", "--what", "Look", "-C", wait_until_idle("auth"))
    assert page.run("jq").startswith("auth: pcc review show")
    assert page.records()[0]["needs_you"] == 1


def test_agents(page, repo, codex, tmux):
    os.environ["PCC_WORKTREE_ALWAYS"] = "true"
    pane = tmux.open(repo, "bash", "-c", page.take("-- codex"))
    eventually(lambda: records("pcc", "list"))
    tmux.wait_for(pane, "gpt-5")
    tmux.wait_for(pane, "\u203a")  # Its input line.
    assert page.records("pcc status")[0]["delivery"] == "woken"
    eventually(lambda: codex.model.requests and "Account" in str(codex.model.requests[-1]))
    write(wait_until_idle("auth"), {"account.py": "\n"})
    world.run("pcc", "stop", "auth")
    tmux.wait_for(tmux.open(repo, "bash", "-c", page.take()), "Ready.")


def test_sessions(page, repo, claude, codex, tmux):
    world.run("pcc", "install", "--alias")
    os.environ["PCC_WORKTREE_ALWAYS"] = "true"
    auth = tmux.open(repo, "bash", "-ic", page.take("--name auth"))
    tmux.wait_for(auth, "Claude Code")
    tmux.wait_for(tmux.open(repo, "bash", "-c", page.take("-- codex")), "Codex")
    commit(records("pcc", "session", "show", "auth")[0]["path"], {"login.py": "new\n"})
    assert "+new" in page.run("pcc land")
    world.run("pcc", "stop", *(session["name"] for session in records("pcc", "list")))

    with Forge(repo) as forge:
        os.environ["NO_PROXY"] = "127.0.0.1"
        for branch in ("feature/login", "fix"):
            git(forge.remote, "branch", branch, "main")
            forge.commit(branch, {branch: "\n"})
        git(repo, "fetch", "-q")
        page.swap = {"--pr 12": f"--pr {forge.open('fix')['number']}"}
        for through in ("--branch", "--pr"):
            assert "Ready." in page.run(through, stdin="Go on")
        assert list(statuses(page.records("pcc land")).values()) == ["landed"]
    spike = parked(repo, "spike", {"spike.py": "idea\n"})
    # Its commands need npm's registry and a Docker engine.
    page.swap = {"npm ci && docker compose": "echo", '"docker compose': '"echo'}
    page.run()
    assert (spike / "spike.py").read_text() == "idea\n"


def test_install(page, repo):
    page.leave("pipx install")  # tests/front/install has it.
    (Path.home() / "shop").symlink_to(repo)
    init(page)
    page.run("pcc doctor")
    page.leave("pcc init")  # The same again, with its output.
    page.run("--all")
    assert installed() == ["alias", "hooks", "mcp"]
    page.run()
    assert installed() == []


def test_mcp(page):
    page.run()
    assert installed() == ["mcp"]


def test_config(page):
    page.run("--global")
    assert page.run("get") == "2\n"
    assert {one["key"]: one["value"] for one in page.records()}[
        "worktree.postCreate"
    ] == "npm install"


def test_protocol(page, repo):
    parked(repo, "auth", {"auth.py": "\n"})
    commit(repo, {"moved.py": "\n"})
    assert page.run("--field") == "auth\n"
    assert [one["status"] for one in page.records()] == ["rebased"]


def test_claims(page, repo, agents):
    agents.start(repo, "me")
    write(repo, {"src/app.py": "changed\n"})
    assert [claim["mode"] for claim in page.records()] == ["exclusive"] * 2
    assert records("pcc", "claim", "list") == []


def test_radar(page, repo):
    for number, name in enumerate(("auth", "search"), 2):
        parked(repo, name, {"src/app.py": f"LIMIT = {number}\n"})
    assert page.records("--hunks", status=1)[0]["hunks"]
    assert page.records("check") == []
    assert page.records(status=1)[0]["between"] == ["auth", "search"]


def test_resolver(page, repo):
    theirs = parked(repo, "auth", {"src/app.py": "LIMIT = 1\nA = 1\n"})
    commit(repo, {"src/app.py": "LIMIT = 1\nB = 2\n"})
    world.run("git", "merge", git(theirs, "rev-parse", "HEAD"), status=1)
    page.run("--apply")
    assert (repo / "src/app.py").read_text() == "LIMIT = 1\nB = 2\nA = 1\n"
    page.run("--undo")
    assert "<<<<<<<" in (repo / "src/app.py").read_text()

    world.run("git", "commit", "-am", "Merge", env={"GIT_EDITOR": "true"})
    commit(repo, {"src/app.py": "LIMIT = 1\nB = 2\nA = 1\n"})
    git(repo, "reset", "-q", "--soft", "HEAD^")
    git(repo, "commit", "-q", "--amend", "--no-edit")
    git(repo, "clone", "-q", "--bare", ".", "MIRRORS/encode+httpx/repo")
    page.swap = {"tests/bench": world.ROOT / "tests/bench", " jhy/jsoup": ""}
    assert "'matched': 1" in page.run()


def test_landing(page, repo):
    for name, file in (("auth", "auth.py"), ("search", "search.py"), ("typo", "broken")):
        parked(repo, name, {file: "\n"})
    assert statuses(page.records("auth")) == {"auth": "landed"}
    assert statuses(page.records("--batch", status=1)) == {
        "search": "landed",
        "typo": "tests_failed",
    }
    assert statuses(page.records()) == {"typo": "tests_failed", "search": "undone"}


def test_safety(page, repo):
    spike = parked(repo, "spike", {"spike.py": "\n"})
    write(spike, {"reports/notes": "ignored\n"})
    page.run()
    assert (spike / "reports/notes").read_text() == "ignored\n"


def test_recovery(page, repo):
    write(parked(repo, "spike", {"spike.py": "\n"}), {"spike.py": "uncommitted\n"})
    world.run("pcc", "session", "discard", "spike")
    page.run("--fix")
    page.swap = {"REF": page.run("for-each-ref").split()[-1]}
    page.run()
    assert (repo.parent / "back/spike.py").read_text() == "uncommitted\n"


def test_board(page):
    # The usual port may be in use, and a test opens no browser.
    os.environ.update(PCC_BOARD_URL="http://127.0.0.1:1", BROWSER="true")
    for through in ("pcc board", "--no-open"):
        with page.running(through) as board:
            assert re.search(r"http://127\.0\.0\.1:\d+", board.stdout.readline())
    page.leave("just vscode")  # tests/editor builds the extension and installs it.
    page.leave("code --install-extension")


def test_pull_requests(page, repo, claude, native):
    with Forge(repo) as forge:
        os.environ["NO_PROXY"] = "127.0.0.1"
        forge.protect("main")
        world.run("pcc", "run", "--prompt", "Add the login", "--name", "auth")
        assert page.records("pcc land")[-1]["status"] == "pr_open"
        forge.check(forge.pulls[0], "test", "FAILURE", "it fails")
        with page.running("follow"):
            eventually(lambda: records("pcc", "merge", "landings", "--standing"))
        assert page.records("repair")[0]["landing"] == "pr_open"
        parked(repo, "search", {"search.py": "\n"})
        page.run("--draft -")
        assert [pull["isDraft"] for pull in forge.pulls] == [False, False, True, True]
        backend = parked(repo, "backend", {"backend.py": "\n"})
        os.chdir(backend)
        page.run("subscribe")
        git(repo, "merge", "-q", "backend")
        assert page.records("status")[0]["merged"]
        assert "search" in page.run(status=None)
