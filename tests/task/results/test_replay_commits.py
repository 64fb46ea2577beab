"""The box's scripts and the host's side of a result, with a plain folder where the box would be."""

import io
import shutil
import subprocess
import tarfile
import tempfile

import pytest

from pcc_common.errors import PccError
from pcc_task.box import credentials, home_archive
from pcc_task.masking import Secrets
from pcc_task.results import quarantine
from pcc_task.results.replay_commits import CommitReplay
from pcc_task.state.spec import Access, Spec
from support import world


@pytest.fixture
def round_trip(repo, scratch):
    """Runs a script as the agent, and gives the result, which is then in the repository."""
    work, env = scratch / "work", {"HOME": str(scratch / "box-home")}

    def go(agent, *, without=(), secrets=None):
        base = world.git(repo, "rev-parse", "HEAD")
        spec = Spec("", "command", 1, str(repo), Access("Agent", "agent@example.com"))
        with tarfile.open(
            fileobj=io.BytesIO(home_archive.pack(spec, credentials.gather(spec), None, base))
        ) as tar:
            world.write(env["HOME"], {entry.name: tar.extractfile(entry).read() for entry in tar})
        shutil.copytree(repo, work / "repo", ignore=shutil.ignore_patterns(".git", *without))
        box_base = world.run(
            "sh", "-c", home_archive.script("prepare"), cwd=work, env=env
        ).stdout.strip()
        world.run("sh", "-ec", agent, cwd=work / "repo", env=env)
        with (
            tempfile.TemporaryFile(buffering=0) as stream,
            quarantine.opened(scratch, str(repo / ".git"), str(repo)) as held,
        ):
            collect = [
                "env",
                f"HOME={env['HOME']}",
                "sh",
                "-c",
                home_archive.script("collect"),
                "",
                box_base,
            ]
            subprocess.run(collect, cwd=work, input=b"Rest\n", stdout=stream, check=True)
            stream.seek(0)
            tips = held.receive(stream)
            result = CommitReplay(held, base, box_base, ()).of(tips, Secrets(secrets or {}))
            held.release([result.tip, *result.others.values()], base)
        return result

    return go


def changed(result):
    return [change.path for change in result.changes]


def test_merges_other_branches_and_the_stash_all_come_back(round_trip):
    result = round_trip("""
        git checkout -qb side; echo a > a; git add a; git commit -qm Side
        git checkout -qb spare; echo s > s; git add s; git commit -qm Spare
        git checkout -q master; echo b > b; git add b; git commit -qm Main
        git merge -q --no-ff -m Merge side
        echo more >> b; git stash -q
    """)

    assert changed(result) == ["a", "b"]
    assert world.git(".", "log", "--merges", "--format=%s", result.tip) == "Merge"
    assert world.git(".", "show", result.others["spare"] + ":s") == "s"
    assert world.git(".", "show", result.others["stash@{0}"] + ":b") == "b\nmore"


@pytest.mark.parametrize(
    "damage",
    [
        "rm -rf .git",
        "rm -rf .git; git init -q; git add -A; git commit -qm Mine",
        "git commit -qa --amend -m Mine",
        "git checkout -q --orphan other",
        "git update-index --assume-unchanged README.md",
        "echo junk > .git/index; touch .git/index.lock",
        "git config core.fsmonitor 'sleep 600'; git config core.bare true",
    ],
)
def test_the_work_is_found_whatever_became_of_the_repository(round_trip, damage):
    result = round_trip(f"echo more >> README.md; echo new > new; {damage}")

    assert changed(result) == ["README.md", "new"]
    world.git(".", "merge", "--ff-only", result.tip)


def test_a_repository_made_inside_comes_back_as_files_and_caches_do_not(round_trip):
    result = round_trip("""
        git init -q 'new é'; echo a > 'new é/a'
        git init -q added; echo b > added/b; git -C added add b; git -C added commit -qm B
        git add added; git commit -qm Added
        mkdir node_modules; echo c > node_modules/c
    """)

    assert changed(result) == ["added/b", "new é/a"]


def test_the_users_own_filters_and_line_ends_are_applied_on_the_way_back(round_trip, repo):
    for way in ("clean", "smudge"):
        world.git(repo, "config", f"filter.crypt.{way}", "tr a-z n-za-m")
    attributes = "*.safe filter=crypt\n*.bat eol=crlf\n"
    world.commit(
        repo, {".gitattributes": attributes, "a.safe": "one\n", "a.bat": "x\r\n", "dos": "x\r\n"}
    )
    result = round_trip(r"mv a.safe b.safe; printf 'y\r\n' | tee -a a.bat >> dos")

    def stored(path):
        return subprocess.check_output(["git", "cat-file", "blob", f"{result.tip}:{path}"])

    assert [stored(path) for path in ("b.safe", "a.bat", "dos")] == [
        b"bar\n",
        b"x\ny\n",
        b"x\r\ny\r\n",
    ]


def test_writing_over_a_withheld_file_is_noticed(round_trip, repo):
    world.commit(repo, {"kept": "a\n", "hidden": "b\n", "folder/c": "c\n"})
    result = round_trip("echo mine | tee hidden > folder", without=("kept", "hidden", "folder"))

    assert changed(result) == ["folder", "folder/c", "hidden"]
    assert result.unseen == ["folder/c", "hidden"]


def test_a_secret_counts_in_a_message_or_a_name_but_not_where_it_already_was(round_trip, repo):
    world.commit(repo, {"old": "example-key\n"})
    agent = "echo more >> old; git commit -qam 'Use other-key'; touch example-key.txt"
    result = round_trip(agent, secrets={"example-key": "A", "other-key": "B"})

    assert result.leaks == [("A", "example-key.txt"), ("B", "a commit message")]


@pytest.mark.parametrize("name", [".git", ".GIT", ".."])
def test_a_commit_with_a_forbidden_path_is_rejected(round_trip, name):
    agent = f"""
        inner=$(git rev-parse HEAD^{{tree}})
        tree=$(printf '040000 tree %s\\t{name}\\n' "$inner" | git mktree)
        git branch odd "$(git commit-tree -p HEAD -m Odd "$tree")"
    """
    with pytest.raises(PccError, match="git rejects the box's result"):
        round_trip(agent)


def test_a_repository_may_use_sha_256(round_trip, repo):
    shutil.rmtree(repo / ".git")
    world.git(repo, "init", "-q", "--object-format=sha256")
    world.commit(repo, {})

    assert changed(round_trip("echo new > new")) == ["new"]
