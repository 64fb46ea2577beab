import os
from pathlib import Path

import pytest

from support import world
from task import driving

pytestmark = pytest.mark.usefixtures("boxes")

PROMPT = "Say \"hi\" and 'bye'\n$(touch pwned) `id` $HOME \\n\r\n\tcafé ☕ --help\n\n"


def make_awkward_repo(path):
    files = {
        "gone.txt": "gone\n",
        "old.txt": "moved\n" * 20,
        "src/café b.txt": "b\n",
        "run.sh": "#!/bin/sh\n",
        ".pcc-task/keep": "ours\n",
        ".pcc/keep": "ours\n",
        ".pccignore": "private/\n",
        "private/plans.txt": "not for a box\n",
    }
    repo = world.make_repo(path, files)
    (repo / "run.sh").chmod(0o755)
    (repo / "to-folder").symlink_to("src")
    (repo / "dangling").symlink_to("nowhere")
    world.commit(repo, {})
    return repo


def test_the_plan_and_the_settings_are_not_called_work_that_stays_behind(repo):
    world.write(repo, {"plans/tonight.md": "- One\n", ".parallel-cc.json": "{}", "notes.txt": ""})
    done = world.run("pcc-task", "run", "-C", "plans", "--task-file=tonight.md", "--command=true")
    assert "does not go along: notes.txt. Commit" in done.stderr


def test_commits_and_uncommitted_changes_come_home_and_nothing_else_changes(scratch):
    repo = make_awkward_repo(scratch / "it's my repo")
    base = world.git(repo, "rev-parse", "HEAD")
    world.write(repo, {"notes.txt": "uncommitted\n"})
    agent = r"""
        set -e
        cat > prompt.txt
        test ! -e private && test ! -e notes.txt && test -d .git
        test "$(git rev-list --count HEAD)" = 1
        git mv old.txt new.txt && git commit -qm 'Rename it'
        rm gone.txt
        printf '\0\377\1' > blob.bin
        echo 'All done'
    """
    flags = ("--git-user", "Ann O'Nym", "--git-email", "ann@example.com")
    task, said = driving.run(agent, *flags, prompt=PROMPT, cwd=repo)

    path = Path(task["path"])
    assert (task["status"], task["exit_code"], task["summary"]) == ("succeeded", 0, "All done")
    assert (path / "prompt.txt").read_bytes() == PROMPT.encode()
    assert (path / "blob.bin").read_bytes() == b"\0\377\1"
    assert world.git(repo, "diff", "--name-status", base, task["branch"]).splitlines() == [
        "A\tblob.bin",
        "D\tgone.txt",
        "R100\told.txt\tnew.txt",
        "A\tprompt.txt",
    ]
    assert world.git(path, "log", "--format=%s by %an <%ae>", f"{base}..").splitlines() == [
        "Say \"hi\" and 'bye' by Ann O'Nym <ann@example.com>",
        "Rename it by Ann O'Nym <ann@example.com>",
    ]
    assert world.git(path, "rev-parse", "HEAD") == task["commit"]
    assert world.git(path, "status", "--porcelain") == ""
    assert driving.hold(task["name"]) is None
    assert world.git(repo, "rev-parse", "HEAD") == base
    assert world.git(repo, "status", "--porcelain") == "?? notes.txt"
    assert "Uncommitted work does not go along: notes.txt" in said
    assert "Kept out of the box: private/" in said
    assert "  All done\n" in said
    assert not os.listdir(scratch / "pcc/boxes")
    world.git(repo, "fsck", "--strict")


def test_a_task_that_does_nothing_leaves_nothing(scratch):
    repo = make_awkward_repo(scratch / "repo")
    agent = 'test -z "$(git status --porcelain)" && test -x run.sh && test -L dangling'
    task, _ = driving.run(agent, cwd=repo)

    assert task["status"] == "succeeded"
    assert (task["path"], task["branch"], task["commit"], task["files"]) == (None, None, None, 0)
    assert world.git(repo, "status", "--porcelain") == ""
    assert world.git(repo, "branch", "--format=%(refname:short)") == "main"


def test_what_would_run_on_the_host_does_not_and_is_held_for_review(repo, scratch):
    ran = scratch / "ran"
    world.git(repo, "config", "core.hooksPath", "tools/hooks")
    world.git(repo, "config", "filter.mine.smudge", f"touch {ran}; cat")
    agent = f"""
        mkdir -p tools/hooks .claude
        for hook in post-checkout post-merge reference-transaction post-index-change; do
            printf '#!/bin/sh\\ntouch {ran}\\n' > tools/hooks/$hook
        done
        chmod +x tools/hooks/*
        echo '*.txt filter=mine' > .gitattributes
        echo plain > plain.txt
        echo '{{}}' | tee .claude/settings.json > .parallel-cc.json
        ln -s ../../elsewhere escape
    """
    task, said = driving.run(agent)

    assert not ran.exists()
    assert task["status"] == "succeeded"
    assert [path for path in task["flagged"] if not path.startswith("tools/hooks/")] == [
        ".claude/settings.json",
        ".gitattributes",
        ".parallel-cc.json",
        "escape",
    ]
    assert "tools/hooks/post-merge" in task["flagged"]
    assert "Look at these before it lands: .claude/settings.json" in said
    assert ".claude/settings.json" in driving.hold(task["name"])


def test_an_uncommitted_plan_and_its_memory_go_in_and_come_back(repo):
    world.commit(repo, {".gitignore": ".apm/\n"})
    plan = "# Plan\n\n## Phase 1: Base\n\n## Phase 2: Login\n"
    world.write(repo, {".apm/Implementation_Plan.md": plan, ".apm/Memory/one.md": "first\n"})
    agent = "cat > heard.txt; echo more >> .apm/Memory/one.md; echo second > .apm/Memory/two.md"
    (task,) = world.records("pcc-task", "run", "--focus-phase", "2", "--command", agent)

    path = Path(task["path"])
    assert task["name"] == "phase-2-login"
    assert (path / "heard.txt").read_text().startswith(f'{plan}\n\nDo only "Phase 2: Login"')
    assert (path / ".apm/Memory/one.md").read_text() == "first\nmore\n"
    assert (path / ".apm/Memory/two.md").read_text() == "second\n"
    assert world.git(path, "diff", "--name-only", "main") == "heard.txt"
    assert (repo / ".apm/Memory/one.md").read_text() == "first\n"


def test_a_submodule_goes_in_and_a_change_to_it_is_kept_uncommitted(repo, scratch):
    library = world.make_repo(scratch / "library", {"lib.py": "one\n"})
    world.git(repo, "submodule", "add", "-q", library, "vendor")
    world.commit(repo, {})
    task, _ = driving.run("cp vendor/lib.py copy.py; echo two >> vendor/lib.py")

    assert world.git(repo, "diff", "--name-only", "main", task["commit"]) == "copy.py"
    assert Path(task["path"], "vendor/lib.py").read_text() == "one\ntwo\n"
    assert task["flagged"] == ["vendor/lib.py"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ((), "no PLAN.md"),
        (("--prompt", "x"), "claude needs ANTHROPIC_API_KEY or CLAUDE_CODE_OAUTH_TOKEN"),
        (("--prompt", "x", "--agent", "codex"), "CODEX_API_KEY or OPENAI_API_KEY"),
        (("--prompt-file", "README.md", "--focus-phase", "3"), "the plan has no phase 3"),
        (("--dry-run", "--name", "main"), "the name main is in use"),
        (("--dry-run", "--base", "nope"), "nope is not a commit"),
        (("--dry-run", "--budget", "nan"), "must be an amount of dollars"),
        (("--dry-run", "--secret", "TOKEN=hunter22"), "takes a variable's name"),
    ],
)
def test_bad_input_is_one_line_and_nothing_is_made(repo, flags, cause):
    said = world.run("pcc-task", "run", *flags, status=2).stderr

    assert cause in said
    assert said.count("\n") == 1
    assert "hunter22" not in said
    assert not driving.rows()


def test_a_box_that_cannot_be_made_leaves_no_workspace(repo):
    task, said = driving.run("true", "--provider", "nowhere", status=2)

    assert task["status"] == "failed"
    assert "nowhere" in said
    assert world.git(repo, "branch", "--format=%(refname:short)") == "main"
