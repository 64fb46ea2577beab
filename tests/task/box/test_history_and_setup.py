"""What a box has beside the project's files: history, a set-up, and a way to sign in."""

import os
from pathlib import Path

import pytest

from pcc_common.errors import UsageError
from pcc_task.box import credentials
from pcc_task.state.spec import Access, Spec
from support import world
from task import driving


def test_history_shows_the_branch_against_the_default_one(boxes, repo):
    world.commit(repo, {"old": "1"}, "Second")
    world.git(repo, "switch", "-qc", "feature")
    world.commit(repo, {"feature": "1"}, "Feature")
    world.git(repo, "switch", "-q", "main")
    main = world.commit(repo, {"newer": "1"}, "Newer")
    agent = (
        "git log --format=%s > log; git diff --name-only main...HEAD > diff; "
        "git add -A; git commit -qm Look; git merge -q --no-edit main"
    )

    task, _ = driving.run(agent, "--history", "2", "--base", "feature")

    assert Path(task["path"], "log").read_text() == "Feature\nSecond\n"
    assert Path(task["path"], "diff").read_text() == "feature\n"
    assert world.git(repo, "rev-parse", f"{task['commit']}^2") == main


def test_history_is_refused_while_it_holds_what_pccignore_keeps_out(boxes, repo):
    world.commit(repo, {"docs/private.md": "x"})
    (repo / "docs/private.md").unlink()
    world.commit(repo, {"docs/.pccignore": "/private.md\n"})

    argv = ("pcc-task", "run", "--dry-run", "--history")
    assert "docs/private.md, which .pccignore" in world.run(*argv, "2", status=2).stderr
    assert driving.rows() == []
    world.run(*argv, "1")


def test_set_up_is_cached_by_the_lock_files_unless_it_needs_the_source(boxes, repo):
    os.environ["PCC_SANDBOX_REGISTRIES"] = "false"
    world.commit(repo, {"deps.lock": "one\n", "source": "first\n"})

    def made():
        task, _ = driving.run("cp deps seen")
        assert task["files"] == 1
        return Path(task["path"], "seen").read_text()

    os.environ["PCC_TASK_SETUP"] = "cp deps.lock deps && od -An -N8 -x /dev/urandom >> deps"
    first = made()
    world.commit(repo, {"source": "second\n"})
    assert made() == first
    world.commit(repo, {"deps.lock": "two\n"})
    assert made().startswith("two\n")
    os.environ["PCC_TASK_SETUP"] = "mkdir fresh && cp source deps"
    assert made() == "second\n"


def test_an_agent_that_cannot_start_in_its_box_stops_the_batch(boxes, repo, scratch):
    world.write(scratch, {"bin/claude": "#!/usr/bin/env missing-runtime\n"})
    (scratch / "bin/claude").chmod(0o755)
    argv = ("pcc-task", "run", "--max-concurrent=1", "--task=a", "--task=b")

    ended = world.records(*argv, env={"ANTHROPIC_API_KEY": "dummy"}, status=3)
    first, second = sorted(ended, key=lambda task: task["name"])

    assert "claude cannot start in this box" in first["reason"]
    assert "missing-runtime" in first["reason"]
    assert second["status"] == "skipped"


def test_claude_signs_in_through_a_cloud_with_that_clouds_credentials_alone(scratch):
    spec = Spec("", "claude", 60, "", Access("A", "a@example.com"))
    with pytest.raises(UsageError, match="claude setup-token"):
        credentials.gather(spec)

    os.environ.update(CLAUDE_CODE_USE_BEDROCK="1", AWS_REGION="eu-west-1", ANTHROPIC_API_KEY="k")
    with pytest.raises(UsageError, match="a box needs AWS_BEARER_TOKEN_BEDROCK, or"):
        credentials.gather(spec)
    os.environ.update(AWS_ACCESS_KEY_ID="dummy-id", AWS_SECRET_ACCESS_KEY="dummy-secret")
    grant = credentials.gather(spec)
    assert set(grant.secrets) == {"dummy-id", "dummy-secret"}
    assert "bedrock-runtime.eu-west-1.amazonaws.com" in grant.hosts
    assert "ANTHROPIC_API_KEY" not in grant.environment()

    world.write(scratch, {"key.json": '{"private_key": "dummy\\nkey"}'})
    os.environ.update(CLAUDE_CODE_USE_BEDROCK="0", CLAUDE_CODE_USE_VERTEX="1")
    os.environ["GOOGLE_APPLICATION_CREDENTIALS"] = str(scratch / "key.json")
    grant = credentials.gather(spec)
    assert "dummy\nkey" in grant.secrets
    said = world.run("sh", "-c", grant.environment() + "echo $GOOGLE_APPLICATION_CREDENTIALS")
    assert os.path.relpath(said.stdout.strip(), os.environ["HOME"]) in grant.files
