import pytest

from pcc_common.config import Config
from pcc_common.state.workspaces import Workspace
from pcc_common.vcs import reflogs, repos
from pcc_common.work import branches, merged, rewrites
from pcc_common.work.merged import Merge
from support import world
from support.world import commit, git


def lines(**changed):
    return "".join(changed.get(f"l{n}", f"line {n}") + "\n" for n in range(20))


@pytest.fixture
def base(repo):
    """main has a.txt, and `feature` is checked out there."""
    first = commit(repo, {"a.txt": lines()})
    git(repo, "switch", "-qc", "feature")
    return first


def here():
    return repos.require(".").repo


def rev(name):
    return git(".", "rev-parse", name)


def answer(branch="feature", target="main", **options):
    return merged.find(here(), rev(branch), rev(target), branch=branch, **options)


def on(branch, files=None, message="Change"):
    git(".", "switch", "-q", branch)
    return commit(".", files, message) if files else None


def squash(branch="feature"):
    on("main")
    git(".", "merge", "-q", "--squash", branch)
    return commit(".", {}, "Squashed")


def two_commits():
    return [
        on("feature", {"a.txt": lines(l2="two")}, "One"),
        on("feature", {"café b.txt": "b\n"}, "Two"),
    ]


def test_a_merge_commit_is_named_even_after_the_target_has_moved_on(base):
    two_commits()
    on("main", {"other": "1"})
    assert answer() is None
    git(".", "merge", "-q", "--no-ff", "-m", "Anything", "feature")
    merge = rev("main")
    on("main", {"a.txt": "all new\n"})
    assert answer() == answer(base=base) == Merge("merge", merge)


def test_a_fast_forward_stays_the_same_merge_when_the_branch_follows_the_target(base):
    tip = two_commits()[-1]
    on("main")
    git(".", "merge", "-q", "feature")
    assert answer() == Merge("fast_forward", tip)
    on("main", {"other": "1"})
    on("feature")
    git(".", "merge", "-q", "main")
    assert answer() == Merge("fast_forward", tip)


def test_a_merge_by_way_of_another_branch_or_an_octopus_counts(base):
    two_commits()
    for name in ("next", "third"):
        git(".", "switch", "-qc", name, "main")
        commit(".", {name: "1"})
    on("next")
    git(".", "merge", "-q", "--no-edit", "feature")
    on("main", {"other": "1"})
    git(".", "merge", "-q", "--no-edit", "next", "third")
    assert answer() == answer("third") == Merge("merge", rev("main"))


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_rewritten_work_is_found_between_edits_nearby_and_edits_of_the_same_lines(base, how):
    commits = two_commits()
    before = on("main", {"a.txt": lines(l4="near")})
    if how == "squash":
        squash()
    else:
        git(".", "cherry-pick", *commits)
    landed = rev("main")
    on("main", {"a.txt": lines(l2="again", l4="near"), "café b.txt": "again\n"})
    assert answer() == answer(base=base, after=before) == Merge(how, landed)
    assert answer(after=landed) is None
    assert answer(after="1" * 40) == Merge(how, landed)


@pytest.mark.parametrize(
    "follow",
    [
        ("status",),
        ("merge", "main"),
        ("merge", "-m", "Ignored", "main"),
        ("rebase", "main"),
        ("reset", "--hard", "main"),
        ("pull", "--rebase", ".", "main"),
        ("pull", "--ff-only", ".", "main"),
        ("cherry-pick", "--ff", "main"),
        ("update-ref", "refs/heads/feature", "main"),
        ("branch", "-M", "feature", "feature"),
    ],
    ids=" ".join,
)
def test_a_branch_that_only_followed_its_target_is_not_merged(base, follow):
    on("main", {"other": "1"})
    on("feature")
    git(".", *follow)
    git(".", "switch", "-qf", "main")
    commit(".", {"other": "2"})
    assert answer() is None
    assert answer(base=base) is None


def test_a_fresh_branch_without_a_reflog_is_not_merged(base):
    git(".", "reflog", "expire", "--expire=all", "--all")
    on("main", {"other": "1"})
    assert answer() is None


def test_work_that_was_thrown_away_is_not_merged(base):
    two_commits()
    on("main", {"other": "1"})
    git(".", "branch", "-f", "feature", "main")
    assert answer(base=base) is None


@pytest.mark.parametrize("way", [("--no-edit", "--no-ff"), ("--no-ff", "-m", "Take"), (), None])
def test_a_fresh_branch_on_top_of_another_does_not_merge_with_it(base, way):
    two_commits()
    git(".", "branch", "stacked")
    on("main")
    squash() if way is None else git(".", "merge", "-q", *way, "feature")
    assert answer() is not None
    assert answer("stacked") is None


def test_a_fresh_branch_is_not_merged_by_a_pull_that_makes_it_a_second_parent(base):
    git(".", "branch", "fresh", on("main", {"other": "1"}))
    two_commits()
    git(".", "merge", "-q", "--no-edit", "main")
    on("main")
    git(".", "merge", "-q", "feature")
    assert answer("fresh") is None
    assert answer() == Merge("fast_forward", rev("main"))


@pytest.mark.parametrize("way", [("--no-edit", "--no-ff"), ("--no-ff", "-m", "Take"), ()])
def test_commits_that_were_made_elsewhere_are_merged_too(base, way):
    git(".", "switch", "-q", "--detach")
    git(".", "branch", "-f", "feature", commit(".", {"b": "1"}))
    on("main")
    git(".", "merge", "-q", *way, "feature")
    assert answer() == Merge("merge" if way else "fast_forward", rev("main"))


@pytest.mark.parametrize("take", ["merge", "cherry-pick"])
def test_a_partly_merged_branch_is_not_merged_until_the_rest_arrives(base, take):
    first, _ = two_commits()
    on("main", {"other": "1"})
    git(".", take, "--no-edit", first)
    assert answer() is None
    landed = squash()
    assert answer() == Merge("squash", landed)


@pytest.mark.parametrize(
    "third",
    [
        {"c": "new\n"},
        {"a.txt": lines(l2="two", l9="nine", l15="more")},
        {"a.txt": lines(l2="two")},
        {"a.txt": lines()},
    ],
    ids=["adds a file", "edits", "takes a line back", "takes a file's changes back"],
)
def test_a_commit_after_the_squash_is_work_that_has_not_landed(base, third):
    two_commits()
    on("feature", {"a.txt": lines(l2="two", l9="nine")})
    squash()
    assert answer()
    on("feature", third)
    assert answer() is None
    commit(".", {}, "Nothing")
    assert answer() is None


@pytest.mark.parametrize("how", ["squash", "rebase"])
def test_a_branch_that_cleaned_up_after_itself_is_merged(base, how):
    on("feature", {"a.txt": lines(l2="two"), "notes": "scratch\n"}, "One")
    git(".", "rm", "-q", "notes")
    commit(".", {}, "Two")
    on("main", {"other": "1"})
    squash() if how == "squash" else git(".", "cherry-pick", f"{base}..feature")
    assert answer() == Merge(how, rev("main"))


def test_a_branch_whose_commits_cancel_out_is_not_merged(base):
    on("feature", {"a.txt": "x\n"})
    on("feature", {"a.txt": lines()})
    on("main", {"a.txt": lines(l2="two")})
    assert answer() is None


@pytest.mark.parametrize("update", [("merge", "--no-edit"), ("rebase",), ("reset", "--hard")])
def test_a_squashed_branch_that_catches_up_is_still_the_same_merge(base, update):
    two_commits()
    landed = squash()
    on("main", {"other": "1"})
    on("feature")
    git(".", *update, "main")
    assert answer(base=base) == Merge("squash", landed)


@pytest.mark.parametrize("theirs", ["    return 1", "\treturn 1", "  return 1 ", "  return 1\r"])
def test_the_same_change_with_other_whitespace_is_another_change(base, theirs):
    on("feature", {"a.txt": lines(l2="  return 1")})
    on("main", {"a.txt": lines(l2=theirs)})
    assert answer() is None


def test_a_mode_a_deletion_and_a_binary_must_each_arrive(base, repo):
    (repo / "a.txt").chmod(0o755)
    (repo / "README.md").unlink()
    commit(".", {"bin": b"\0\1", "a.txt": lines(l2="two")})
    on("main", {"bin": b"\0\2", "a.txt": lines(l2="two"), "README.md": "edited\n"})
    for step in (
        lambda: world.write(".", {"bin": b"\0\1"}),
        (repo / "README.md").unlink,
        lambda: (repo / "a.txt").chmod(0o755),
    ):
        assert answer() is None
        step()
        commit(".", {}, "Step")
    assert answer() == Merge("squash", rev("main"))


def test_a_squash_into_a_file_that_the_target_renamed_is_found(base):
    on("feature", {"a.txt": lines(l2="two")})
    on("main")
    git(".", "mv", "a.txt", "moved.txt")
    commit(".", {})
    assert answer() is None
    landed = squash()
    assert answer() == Merge("squash", landed)


def test_a_submodule_that_settings_hide_is_still_work(base):
    modules = '[submodule "sub"]\npath = sub\nurl = ./sub\nignore = all\n'
    on("main", {".gitmodules": modules})
    git(".", "switch", "-qC", "feature")
    git(".", "update-index", "--add", "--cacheinfo", f"160000,{base},sub")
    git(".", "commit", "-qm", "Add the submodule")
    git(".", "config", "submodule.sub.ignore", "all")
    landed = squash()
    assert answer() == Merge("squash", landed)


@pytest.mark.parametrize(
    "where", [".gitattributes", ".git/info/attributes", "../home/.config/git/attributes", None]
)
@pytest.mark.parametrize("driver", ["ours", "union"])
def test_a_merge_driver_cannot_make_work_look_landed(base, where, driver):
    git(".", "config", "merge.ours.driver", "true")
    on("feature", {"a.txt": lines().replace("line 2\n", "")})
    on("main")
    if where:
        world.write(".", {where: f"* merge={driver}\n"})
    else:
        git(".", "config", "merge.default", driver)
    commit(".", {"a.txt": lines(l2="theirs")})
    assert answer() is None


def test_a_squash_is_found_in_files_that_have_a_driver(base):
    world.write(".", {".git/info/attributes": "* merge=union\n"})
    two_commits()
    on("main", {"a.txt": lines(l9="nine")})
    landed = squash()
    assert answer() == Merge("squash", landed)


def test_criss_cross_history_is_judged_by_what_is_left(base):
    ours = on("feature", {"f": "1"})
    theirs = on("main", {"m": "1"})
    git(".", "merge", "-q", "--no-edit", ours)
    on("feature")
    git(".", "merge", "-q", "--no-edit", theirs)
    on("feature", {"f": "2"})
    on("main", {"m": "2"})
    assert len(git(".", "merge-base", "--all", "main", "feature").split()) == 2
    assert answer() is None
    landed = squash()
    assert answer() == Merge("squash", landed)


def test_a_shallow_clone_says_no_until_it_has_the_fork(base, repo, monkeypatch):
    two_commits()
    landed = squash()
    on("main", {"other": "1"})
    git("..", "clone", "-q", "--depth=1", "--no-single-branch", repo.as_uri(), "shallow")
    monkeypatch.chdir("../shallow")
    git(".", "branch", "feature", "origin/feature")
    assert answer() is None
    git(".", "fetch", "-q", "--depth=3")
    assert answer() == Merge("squash", landed)


def test_unrelated_history_and_missing_commits_are_not_merged(base):
    git(".", "switch", "-q", "--orphan", "alone")
    commit(".", {"a.txt": lines()})
    assert answer("alone") is None
    assert merged.find(here(), "1" * 40, base) is None


def test_past_the_limit_the_oldest_and_the_newest_commits_are_tried(base, monkeypatch):
    monkeypatch.setattr(rewrites, "TRIAL_LIMIT", 2)
    on("feature", {"a.txt": lines(l2="two")})
    for n in range(3):
        on("main", {"a.txt": lines(l9=str(n))})
    landed = squash()
    assert answer() == Merge("squash", landed)


def test_a_recorded_landing_is_believed_only_for_its_tip_and_while_the_target_holds_it(base):
    first, tip = two_commits()
    landed = on("main", {"a.txt": "settled by hand\n"})
    plain = Workspace("w", here().key, "w", "", "feature", "main", base, "parked", False, 0)
    noted = plain._replace(landed_tip=tip, landed_commit=landed)
    assert merged.of_workspace(here(), plain, tip, [landed]) is None
    assert merged.of_workspace(here(), noted, tip, [base, landed]) == Merge("squash", landed)
    assert merged.of_workspace(here(), noted, first, [landed]) is None
    assert merged.of_workspace(here(), noted, tip, [base]) is None


@pytest.mark.parametrize(
    ("subject", "names"),
    [
        ("Merge branch 'a/b'", ["a/b"]),
        ("Merge branch 'a' into 'main'", ["a"]),
        ("Merge branches 'a', 'b' and 'c' into next", ["a", "b", "c"]),
        ("Merge remote-tracking branch 'origin/a/b'", ["a/b"]),
        ("Merge pull request #12 from owner/a/b", ["a/b"]),
        ("Merge pull request 'Add it' (#3) from a/b into main", ["a/b"]),
        ("Merged in a/b (pull request #3)", ["a/b"]),
        ("Fix 'a'", []),
    ],
)
def test_merge_subjects_name_their_branches(subject, names):
    assert reflogs.merged_names(subject) == names


def test_a_target_is_looked_for_here_and_on_its_own_remote(base, repo):
    git(".", "update-ref", "refs/remotes/up/main", base)
    git(".", "update-ref", "refs/remotes/fork/main", base)
    git(".", "remote", "add", "up", "../up")
    assert list(branches.tips(here(), "main")) == ["refs/heads/main", "refs/remotes/up/main"]
    git(".", "remote", "add", "fork", "../fork")
    assert list(branches.tips(here(), "main")) == ["refs/heads/main"]
    git(".", "config", "branch.main.remote", "fork")
    assert list(branches.tips(here(), "main")) == ["refs/heads/main", "refs/remotes/fork/main"]
    assert branches.tips(here(), "ma*") == {}


def test_the_default_branch_is_never_assumed_to_be_main(repo, monkeypatch):
    git(".", "branch", "-m", "staging")
    assert branches.default(here(), Config(here())) == "staging"
    git(".", "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/develop")
    assert branches.default(here(), Config(here())) == "develop"
    monkeypatch.setenv("PCC_DEFAULT_BRANCH", "chosen")
    assert branches.default(here(), Config(here())) == "chosen"
