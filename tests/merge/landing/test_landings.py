"""What is remembered of landings, and who is told."""

from support import world
from support.merging import greeting, land, notices, pcc_merge, statuses, workspace
from support.world import commit, write


def test_a_failure_is_stored_told_once_and_stands_until_its_workspace_changes(repo, scratch):
    workspace(repo, "good", {"app.py": greeting("good")})
    clash = workspace(repo, "clash", {"app.py": greeting("clash")})
    broken = workspace(repo, "broken", {"broken.flag": ""})
    dirty = workspace(repo, "dirty")
    write(dirty, {"draft.txt": "1"})
    told = scratch / "told"
    env = {"PCC_NOTIFY_COMMAND": f'echo "$PCC_SESSION_NAME" >>{told}'}
    command = ("--test", "! ls broken.flag", "--all")

    land(repo, *command, "--dry-run", status=1, env=env)
    assert pcc_merge(repo, "landings") == []
    first = land(repo, *command, status=1, env=env)
    second = land(repo, *command, status=1, env=env)

    assert pcc_merge(repo, "landings") == first + second
    assert statuses(pcc_merge(repo, "landings", "good")) == [("good", "landed")]
    assert pcc_merge(repo, "landings", "--standing") == second
    failures = notices(repo, "landing_failed")
    assert [bool(event["to"]) for event in failures] == [True] * 3 + [False] * 3
    assert "conflicts in app.py" in failures[0]["text"]
    assert failures[1]["text"].endswith("| broken.flag")
    world.eventually(lambda: told.exists() and len(told.read_text().split()) == 3)
    assert sorted(told.read_text().split()) == ["broken", "clash", "dirty"]

    commit(clash, {"more.txt": ""})
    write(dirty, {"draft.txt": "22"})
    assert statuses(pcc_merge(repo, "landings", "--standing")) == [("broken", "tests_failed")]
    land(broken, "broken")
    assert pcc_merge(repo, "landings", "--standing", "--now") == []
    pcc_merge(repo, "landings", "nobody", status=2)
