import re

import click

from pcc_common.system import clock
from pcc_front.routing.command import Front
from pcc_front.status import status_view
from pcc_front.status.overview import Overview
from support import world


def rows(text):
    return [re.split(r"  +", line.strip()) for line in text.splitlines()]


def test_status_joins_what_the_tools_know_from_anywhere(repo, scratch, agents):
    agents.start(repo, "desk")
    for name in ("auth", "search"):
        world.commit(agents.start(repo, name)["path"], {"README.md": name})
    world.run("parallel-cc", "stop", "search")
    agents.kill("desk")
    world.run("pcc-merge", "radar", status=1)
    review = world.records("pcc-review", "request", "--session", "auth", "--what", "Try it")[0]
    world.run("git", "rebase", "auth", cwd=scratch / "repo-worktrees/search", status=1)

    shown = rows(world.run("parallel-cc", "status", "--table", cwd=scratch).stdout)
    assert shown[0] == [f"{repo}: 2 sessions, 1 parked, 1 open review, 1 conflict"]
    assert shown[3][:2] == ["desk", "✗ dead"]
    work = "mid-rebase, 1 ahead, dirty"
    assert shown[5] == ["search", "· parked", "search", work, "../repo-worktrees/search"]
    assert shown[8] == ["README.md", "auth and search", "needs a decision"]
    assert shown[11] == [review["id"], "auth", "Try it"]
    assert world.records("parallel-cc", "status", "--sandbox-only") == []


def test_tasks_and_pull_requests_share_a_row_with_their_workspace(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000)
    work = {"name": "login", "branch": "login", "path": "/w/login"}
    task = {"type": "task", "started_at": clock.stamp(700), "provider": "e2b"}
    pull = {"type": "pull_request", "state": "open", "checks": "failing"}
    records = [
        {"type": "workspace", **work, "ahead": 2, "reason": None},
        {**task, **work, "status": "over_budget", "flagged": [".mcp.json"]},
        {**task, **dict.fromkeys(work), "name": "docs", "status": "running", "stage": "working"},
        {**pull, "number": 7, "branch": "login"},
        {**pull, "number": 8, "branch": "evil\x1b[2J"},
    ]
    assert rows(status_view.draw(Overview("/repo", records, [])))[3:] == [
        [
            "login",
            "✗ over budget",
            "5m",
            "login",
            "2 ahead, flagged",
            "#7 open, failing",
            "/w/login",
        ],
        ["docs", "● working", "5m", "e2b box"],
        ["evil\\x1b[2J", "#8 open, failing"],
    ]


def test_a_task_whose_folder_is_gone_says_so():
    work = {"name": "login", "branch": "login", "path": "/w/login"}
    records = [
        {"type": "workspace", **work, "reason": "missing"},
        {"type": "task", **work, "status": "killed"},
    ]
    assert "missing" in rows(status_view.draw(Overview("/repo", records, [])))[3]


def test_on_a_narrow_terminal_branch_and_folder_do_not_repeat_the_name(monkeypatch):
    monkeypatch.setattr("pcc_common.terminal.layout.room", lambda: 60)
    name = "write-the-changelog"
    work = {"type": "workspace", "reason": None, "name": name, "branch": name, "ahead": 1}
    records = [
        {**work, "path": f"/w/{name}"},
        {**work, "name": "x", "branch": "x", "path": "/w/old"},
    ]
    assert rows(status_view.draw(Overview("/repo", records, [])))[2:] == [
        ["NAME", "STATE", "WORK", "WHERE"],
        [name, "· parked", "1 ahead"],
        ["x", "· parked", "1 ahead", "…/old"],
    ]


def test_every_verb_has_an_example_and_a_short_one_shows_its_tools_flags():
    front = Front("parallel-cc", "pcc_front", "")
    context = click.Context(front)
    for name in front.list_commands(context):
        assert "Example: " in front.get_command(context, name).help
    said = world.run("parallel-cc", "watch-merges", "--help").stdout
    assert "--once" in said
    assert "--interval" in said
