import json
import os
from pathlib import Path

from pcc_common.state import store
from support import warm, world
from support.model import Model, tool

EXCLUSIVE = ("add", "--mode", "exclusive")
HOOK = world.ROOT / "hooks/pcc-hook"


def faults():
    path = Path(os.environ["PCC_HOME"], "faults.jsonl")
    return [json.loads(line)["message"] for line in path.read_text().splitlines()]


def test_an_edit_claims_its_file_and_others_are_warned_once(lead, auth):
    assert auth.edit("src/a.py", cwd="/") == {}
    assert auth.edit("n.ipynb", field="notebook_path") == {}
    assert auth.edit("/somewhere/else.py") == {}
    assert [(c["path"], c["automatic"]) for c in lead.claim("list")] == [
        ("n.ipynb", True),
        ("src/a.py", True),
    ]
    warning = lead.edit("src/a.py")
    assert "src/a.py is also being edited by auth" in warning["additionalContext"]
    assert "permissionDecision" not in warning
    assert lead.edit("src/a.py") == {}
    assert "by lead" in auth.edit("src/a.py")["additionalContext"]


def test_an_exclusive_claim_denies_as_far_as_the_setting_says(lead, auth):
    auth.claim(*EXCLUSIVE, "--reason", "renumbering", "db/*.sql", "own.py")
    for _ in range(2):
        denial = lead.edit("db/1.sql")
        assert denial["permissionDecision"] == "deny"
    for part in ("auth", "renumbering", "pcc-session send --to auth", "--wait"):
        assert part in denial["permissionDecisionReason"]
    assert lead.claim("list", "--mine") == []
    assert auth.edit("own.py") == {}
    assert lead.edit("own.py")["permissionDecision"] == "deny"
    assert lead.edit("db/1.sql", PCC_CLAIMS_ENFORCE="off") == {}
    world.write(lead.path, {".parallel-cc.json": '{"claims": {"enforce": "warn"}}'})
    assert "exclusively by auth" in lead.edit("db/1.sql")["additionalContext"]


def test_a_plain_claude_that_shares_a_checkout_is_told_apart_by_its_process(lead):
    plain = {"CLAUDE_PID": str(os.getpid()), "PARALLEL_CC_SESSION_ID": ""}
    world.run(HOOK, "start", stdin='{"hook_event_name": "SessionStart"}', env=plain)
    lead.claim(*EXCLUSIVE, "a.py", env=plain)
    assert lead.edit("a.py", **plain) == {}
    assert lead.edit("a.py")["permissionDecision"] == "deny"


def test_a_write_into_anothers_checkout_is_denied_with_the_right_path(lead, auth, agents):
    denial = auth.edit(lead.path / "src/a.py", cwd=lead.path)
    assert denial["permissionDecision"] == "deny"
    assert f"Your copy is {auth.path}/src/a.py" in denial["permissionDecisionReason"]
    (auth.path / ".env").symlink_to(lead.path / ".env")
    assert auth.edit(".env") == {}
    agents.kill("lead")
    assert "the main checkout" in auth.edit(lead.path / "src/a.py")["additionalContext"]


def test_a_worktree_that_the_agent_made_for_itself_has_the_same_keys(lead, auth):
    world.git(lead.path, "worktree", "add", "-q", ".claude/worktrees/idea")
    assert lead.edit(".claude/worktrees/idea/a.py") == {}
    assert auth.claim("check", "a.py", status=1)
    auth.claim(*EXCLUSIVE, "b.py")
    assert lead.edit(".claude/worktrees/idea/b.py")["permissionDecision"] == "deny"


def test_the_usual_edit_runs_no_git_and_loads_no_click(lead, auth):
    auth.claim("add", "src/**/*.py")
    payload = json.dumps({"cwd": str(lead.path), "tool_input": {"file_path": "src/a.py"}})
    done = world.run(HOOK, "edit", stdin=payload, env=warm.COLD | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "claimed by auth" in done.stdout
    assert "sqlite3" in loaded
    assert not loaded & {"click", "subprocess"}


def test_edits_alone_do_not_grow_the_stores_journal(lead):
    for number in range(8):
        lead.edit(f"{'folder/' * 500}{number}.py")
    journal = Path(os.environ["PCC_HOME"], "state.db-wal")
    assert not journal.exists() or journal.stat().st_size <= 128 * 1024
    assert len(lead.claim("list")) == 8


def test_a_fault_lets_the_agent_go_on_and_is_logged(lead, auth):
    auth.claim("add", "a.py")
    auth.claim(*EXCLUSIVE, "b.py")
    for payload in ("{", "[]", '{"tool_input": 3}', '{"cwd": 3, "tool_input": {"file_path": "a"}}'):
        assert world.run(HOOK, "edit", stdin=payload).stdout == ""
    assert len(faults()) == 4

    db = store.connect()
    with db.transaction():
        assert "claimed by auth" in lead.edit("a.py")["additionalContext"]
        assert lead.edit("b.py")["permissionDecision"] == "deny"
    db.close()
    assert "locked" in faults()[-1]
    assert "database is locked" in world.run("parallel-cc", "doctor", status=None).stdout

    Path(os.environ["PCC_HOME"], "state.db").write_text("not a database" * 100)
    assert lead.edit("b.py") == {}
    assert "not a database" in faults()[-1]


def claude(model, directory):
    agent = (world.needs_npm("claude"), "--plugin-dir", world.ROOT / "hooks")
    settings = [f"{name}={value}" for name, value in model.environment().items()]
    launch = ("pcc-session", "run", "--name", "real", "--", *agent)
    options = ("--permission-mode", "acceptEdits", "-p", "Go")
    world.run("env", "-i", *settings, *launch, *options, cwd=directory)


def test_claude_code_is_denied_the_edit_and_hears_why(lead, repo):
    lead.claim(*EXCLUSIVE, "--reason", "rewriting the intro", "README.md")
    lead.claim("add", "shared.txt")
    home = Path(f"{repo}-worktrees/real")
    with Model(
        tool("Read", file_path=f"{home}/README.md"),
        tool("Edit", file_path=f"{home}/README.md", old_string="hello", new_string="bye"),
        tool("Write", file_path=f"{home}/shared.txt", content="mine\n"),
    ) as model:
        claude(model, repo)
    assert (home / "README.md").read_text() == "hello\n"
    assert (home / "shared.txt").read_text() == "mine\n"
    assert "claimed exclusively by lead (reason: rewriting the intro)" in model.heard
    assert "shared.txt is claimed by lead" in model.heard
    assert lead.claim("check", "shared.txt", status=1)[0]["reason"] == "unlanded in real"


def test_claude_code_goes_on_when_the_store_is_corrupted_under_it(lead, repo):
    written = Path(f"{repo}-worktrees/real/new.txt")

    def corrupt_then_write(_request):
        for file in Path(os.environ["PCC_HOME"]).glob("state.db*"):
            file.unlink()
        Path(os.environ["PCC_HOME"], "state.db").write_text("not a database" * 100)
        return tool("Write", file_path=str(written), content="mine\n")

    with Model(corrupt_then_write) as model:
        claude(model, repo)
    assert written.read_text() == "mine\n"
    assert any("not a database" in fault for fault in faults())
