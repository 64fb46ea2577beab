from support import world


def test_commits_on_a_workspace_s_branch_and_past_it_are_counted_once(repo):
    path = world.records("pcc-session", "create", "one")[0]["path"]
    world.commit(path, {"a.txt": ""})
    world.git(path, "switch", "-q", "--detach")
    world.commit(path, {"b.txt": ""})
    said = world.run("pcc-session", "cleanup", "one", status=1).stderr
    assert "it has 2 commits not in main. " in said
