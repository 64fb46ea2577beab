"""`new` and `go` with real tmux, and plain programs for agents."""

import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from front.terminal import Terminal
from pcc_common.state import store
from support import world
from support.tmux import Tmux


@pytest.fixture
def tmux(repo, scratch):
    with Tmux(scratch) as server:
        os.environ.update(server.env)
        yield server


def new(*words, **options):
    return world.records("pcc", "new", *words, **options)[0]


def test_an_agent_gets_the_callers_variables_and_a_failure_stays_to_be_read(tmux, repo):
    first = new("--", "sleep", "600", env={"STALE": "old"})
    line = 'echo "[$KEY] [$STALE] [$0] $TMUX_PANE"; read _; echo broken; exit 3'
    made = new("auth", "--prompt", "a #{b};", "--", "sh", "-c", line, env={"KEY": "se cret"})
    assert made["path"] != first["path"] != str(repo)
    tmux.wait_for(made["pane"], f"[se cret] [] [a #{{b}};] {made['pane']}")
    assert not list(Path(os.environ["PCC_HOME"]).glob("run/*/launch"))
    assert "cannot tell" in world.run("pcc", "tell", "auth", "hi", status=1).stderr
    assert tmux("display", "-p", "-t", made["pane"], "#S #W #T") == "pcc-repo auth auth"
    world.run("pcc", "session", "rename", "auth", "login")
    assert tmux("display", "-p", "-t", made["pane"], "#W") == "login"

    tmux.enter(made["pane"], "")
    tmux.wait_for(made["pane"], "Enter closes this window")
    assert "broken" in world.run("pcc", "peek", "login").stdout
    assert "status 3" in world.run("pcc", "peek", "login", "-n1").stdout
    tmux.enter(made["pane"], "")
    world.eventually(lambda: "login" not in tmux("list-windows"))


def test_go_takes_whoever_has_waited_longest_and_attaches_from_outside(tmux):
    made = {name: new(name, "--", "sleep", "600") for name in ("idle", "late", "early")}
    for name in ("early", "late"):
        world.run("pcc", "session", "activity", "needs_you", "--session", name, "--why", "Which?")
    assert world.records("pcc", "go")[0]["name"] == "early"
    with Terminal(shutil.which("pcc"), "go", "late"):
        world.eventually(lambda: tmux("list-clients", "-F#{pane_id}") == made["late"]["pane"])
        elsewhere = tmux.open("/", "sh", "-i")
        tmux("switch-client", "-t", elsewhere)
        tmux.enter(elsewhere, "pcc go idle")
        world.eventually(lambda: tmux("list-clients", "-F#{pane_id}") == made["idle"]["pane"])
    for name in made:
        world.run("pcc", "session", "activity", "working", "--session", name)
    assert "no agent is waiting" in world.run("pcc", "go", status=2).stderr


def test_an_agent_from_a_release_that_recorded_no_pane_is_found(tmux):
    made = new("old", "--", "sh", "-c", "echo Still here; sleep 600")
    tmux.wait_for(made["pane"], "Still here")
    with closing(store.connect()) as db, db.transaction():
        db.execute("UPDATE sessions SET pane = NULL, tmux_socket = NULL")
    assert "Still here" in world.run("pcc", "peek", "old").stdout


def test_a_launch_that_cannot_be_leaves_nothing_behind(tmux, repo, scratch):
    for words, status in (
        (["auth", "Add the form"], 2),
        (["a b", "--", "true"], 2),
        (["--prompt", " ", "--", "true"], 2),
        (["--agent", "codex", "--", "true"], 2),
        (["--", "claude", "--continue"], 2),
        (["--", "no-such-program"], 127),
    ):
        world.run("pcc", "new", *words, status=status)
    (scratch / "file").touch()
    nowhere = {"TMUX": f"{scratch}/file/socket,1,0"}
    assert "tmux: " in world.run("pcc", "new", "a", "--", "true", env=nowhere, status=3).stderr
    assert world.records("pcc", "status") == []
    assert world.git(repo, "branch", "--format=%(refname:short)") == "main"


def test_without_tmux_each_verb_says_so(repo, scratch, agents):
    (scratch / "only").mkdir()
    for program in ("git", "true"):
        (scratch / "only" / program).symlink_to(shutil.which(program))
    pcc, env = shutil.which("pcc"), {"PATH": str(scratch / "only")}
    assert "needs tmux" in world.run(pcc, "new", "--", "true", env=env, status=3).stderr
    agents.start(repo, "desk")
    world.run("pcc", "session", "activity", "needs_you", "--why", "Which \x1b[2Jdatabase?")
    for words in (["go"], ["tell", "desk", "hi"]):
        assert "does not run in tmux" in world.run(pcc, *words, env=env, status=1).stderr
    needs = world.records("pcc", "status")[0]
    assert "database? (in its own terminal, pid " in needs["reason"]
    said = world.run(pcc, *needs["next"].split()[1:], env=env).stdout
    assert said == "[desk needs you: Which \\x1b[2Jdatabase?]\n"
