from support.merging import greeting, pcc_merge, state, with_function, workspace
from support.world import commit, git


def test_combine_marks_only_what_the_resolver_cannot_settle_and_changes_nothing(repo):
    path = workspace(repo, "one", {"app.py": with_function("one", "re")})
    fork = git(repo, "rev-parse", "HEAD")
    commit(repo, {"app.py": with_function("main", "sys")})
    [clean] = pcc_merge(repo, "combine", "one")
    assert (clean["conflicts"], clean["resolved"], clean["fork"]) == ([], ["app.py"], fork)
    assert git(repo, "log", "-1", "--format=%s", clean["commit"]) == "one 1"

    commit(path, {"app.py": greeting("one", with_function("one", "re"))})
    onto = commit(repo, {"app.py": greeting("main", with_function("main", "sys"))})
    before = state(path)
    [left] = pcc_merge(repo, "combine", "one")
    text = git(repo, "show", f"{left['commit']}:app.py")
    assert (left["conflicts"], git(repo, "rev-parse", f"{left['commit']}^")) == (["app.py"], onto)
    assert text.count("<<<<<<< main\n") == text.count(">>>>>>> one\n") == 1
    assert all(part in text for part in ("def one", "def main"))
    assert state(path) == before
