import re

import click

from pcc_common.system import clock
from pcc_front.routing.command import Front
from pcc_front.status import overview, status_view
from support import world


def rows(text):
    return [re.split(r"  +", line.strip()) for line in text.splitlines()]


def drawn(*records):
    return rows(status_view.draw(overview.of_records("/repo", list(records), [])))


def workspace(name, **fields):
    known = {"id": name, "name": name, "branch": name, "path": f"/w/{name}"}
    return {"type": "workspace", **known, **dict.fromkeys(["reason", "ended_at"]), **fields}


def task(name, status, **fields):
    known = {"id": name, "name": name, "workspace_id": name, "status": status, "provider": "e2b"}
    unset = dict.fromkeys(["path", "branch", "repair_of", "ended_at", "summary", "reason"])
    return {"type": "task", **known, **unset, **fields}


def test_status_joins_what_the_tools_know_from_anywhere(repo, scratch, agents):
    agents.start(repo, "desk")
    for name in ("auth", "search"):
        world.commit(agents.start(repo, name)["path"], {"README.md": name}, f"Add {name}")
    world.run("pcc", "stop", "search")
    agents.kill("desk")
    world.run("pcc-merge", "radar", status=1)
    review = world.records("pcc-review", "request", "--session", "auth", "--what", "Try it")[0]
    world.run("git", "rebase", "auth", cwd=scratch / "repo-worktrees/search", status=1)

    shown = rows(world.run("pcc", "status", "--table", cwd=scratch).stdout)
    assert shown[0] == [f"{repo}: 3 need you, 2 sessions, 1 parked"]
    assert [row[:2] for row in shown[2:8]] == [
        ["! auth", "it asks for a review: Try it"],
        [f"$ pcc review show {review['id']}"],
        ["! desk", "its agent was killed, or its machine went down"],
        ["$ pcc session stop desk"],
        ["! auth", "auth and search conflict in README.md"],
        ["$ pcc merge radar --cached --hunks"],
    ]
    assert shown[10][:2] == ["desk", "✗ dead"]
    assert shown[11][-1] == "Add auth"
    work, where = "1 ahead, dirty", "../repo-worktrees/search"
    assert shown[12][:2] + shown[12][3:6] == ["search", "✗ mid-rebase", "search", work, where]
    assert world.records("pcc", "status", "--sandbox-only") == []
    world.run("pcc", "session", "stop", "desk")
    assert "desk" not in world.run("pcc", "--field", "name").stdout


def test_a_listing_says_when_and_what_about_also_of_work_that_has_gone(repo):
    paths = {n: world.records("pcc", "session", "create", n)[0]["path"] for n in ("a", "b", "c")}
    world.commit(paths["a"], {"x": ""}, "Cache the catalogue")
    world.write(paths["b"], {"draft.py": ""})
    world.run("pcc", "session", "discard", "a")
    listed = {w["name"]: w for w in world.records("pcc", "session", "workspaces", "--all")}
    assert [listed[name]["about"] for name in paths] == ["Cache the catalogue", "draft.py", None]
    assert listed["a"]["active_at"] == listed["a"]["ended_at"]


def test_tasks_and_pull_requests_share_a_row_with_their_workspace(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 1000)
    began = {"started_at": clock.stamp(700)}
    pull = {"type": "pull_request", "state": "open", "checks": "failing"}
    assert drawn(
        workspace("login", ahead=2),
        task("login", "over_budget", flagged=[".mcp.json"], path="/w/login", **began),
        task("docs", "running", stage="working", title="Write docs", **began),
        {**pull, "number": 7, "branch": "login"},
        {**pull, "number": 8, "branch": "evil\x1b[2J"},
    )[3:] == [
        [
            "login",
            "✗ over budget",
            "5m",
            "login",
            "2 ahead, flagged",
            "#7 open, failing",
            "/w/login",
        ],
        ["docs", "● working", "5m", "e2b box", "Write docs"],
        ["evil\\x1b[2J", "#8 open, failing"],
    ]


def test_a_task_that_has_not_landed_or_whose_folder_is_gone_says_so():
    assert "✗ missing" in drawn(workspace("a", reason="missing"), task("a", "killed"))[3]
    assert "1 ahead, not landed" in drawn(workspace("a", ahead=1), task("a", "succeeded"))[3]
    assert "✗ not landed" in drawn(workspace("a"), task("a", "succeeded", landing="conflict"))[3]


def test_on_a_narrow_terminal_branch_and_folder_do_not_repeat_the_name(monkeypatch):
    monkeypatch.setattr("pcc_common.terminal.layout.room", lambda: 60)
    name = "write-the-changelog"
    assert drawn(workspace(name, ahead=1), workspace("x", ahead=1, path="/w/old"))[2:] == [
        ["NAME", "STATE", "WORK", "WHERE"],
        [name, "· parked", "1 ahead"],
        ["x", "· parked", "1 ahead", "…/old"],
    ]


def test_every_verb_has_an_example_and_a_short_one_shows_its_tools_flags():
    front = Front("pcc", "pcc_front", "")
    context = click.Context(front)
    for name in front.list_commands(context):
        assert "Example: " in front.get_command(context, name).help
    said = world.run("pcc", "watch-merges", "--help").stdout
    assert "--once" in said
    assert "--interval" in said
