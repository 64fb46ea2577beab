import json
import os

import pytest

from pcc_claim.hooks import shell_lines
from support import world

HOOK = world.ROOT / "hooks/pcc-hook"


def fire(peer, route, event, line="", **env):
    payload = {"hook_event_name": event, "cwd": str(peer.path), "tool_name": "Bash"}
    stdin = json.dumps(payload | {"tool_input": {"command": line}})
    said = world.run(HOOK, route, stdin=stdin, env=peer.env | env).stdout
    return json.loads(said)["hookSpecificOutput"] if said else {}


def denial(peer, line):
    return fire(peer, "shell", "PreToolUse", line).get("permissionDecisionReason", "")


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("sed -i 's/a;b/>c/' db/1.sql 'my file'", ["db/1.sql", "my file"]),
        ("sed -E -i.bak -e s/a/b/ -e s/c/d/ db/*.sql", ["db/1.sql"]),
        ("perl -pi -e 's/a/b/' a.py", ["a.py"]),
        ("(cd db && echo x >>2.sql); X=1 make 2>&1 | tee -a log", ["db/2.sql", "log"]),
        ("cat <<'E' >new.py\nrm a.py\nx > y\nE\ncp a.py db", ["new.py", "db/a.py"]),
        ("git -C db mv 1.sql 3.sql; rm -rf db", ["db/3.sql", "db/1.sql", "db/1.sql"]),
        ("sed -n 1p db/1.sql; grep '>' a.py <db/1.sql; git rm --cached a.py # rm a.py", []),
        ('rm "$F"; cp $F db; cd "$D"; rm a.py', []),
        ("[[ a > b ]]; git commit -m 'rm a.py > x'; echo 'not closed > a.py", []),
    ],
)
def test_the_files_that_a_line_plainly_writes(line, written, scratch):
    world.write(scratch, {"db/1.sql": ""})
    commands = shell_lines.commands(line, str(scratch))
    assert [os.path.relpath(path) for c in commands for path in shell_lines.written(c)] == written


def test_a_plain_write_is_denied_and_any_other_is_told_by_the_next_turn(lead, auth):
    world.write(lead.path, {"older.txt": ""})
    auth.claim("add", "--mode", "exclusive", "README.md")
    assert "claimed exclusively by auth" in denial(lead, "sed -i s/hello/bye/ README.md")
    assert denial(auth, "sed -i s/hello/bye/ README.md") == denial(lead, "echo >other.md") == ""

    auth.claim("release", "README.md")
    lead.claim("add", "--mode", "exclusive", "README.md")
    world.commit(auth.path, {"README.md": "by a script"})
    world.write(auth.path, {"new.py": ""})
    fire(auth, "ran", "PostToolUse")
    told = fire(auth, "session", "UserPromptSubmit")["additionalContext"]
    assert "changed README.md, but README.md is claimed exclusively by lead" in told
    assert [claim["path"] for claim in auth.claim("list", "--mine")] == ["README.md", "new.py"]

    world.write(auth.path, {"README.md": "again", "later.py": ""})
    fire(auth, "ran", "PostToolUse")
    world.eventually(lambda: len(auth.claim("list", "--mine")) == 3)
    assert auth.inbox() == []


def test_an_agent_is_kept_from_anothers_stash(lead, auth):
    for peer in (auth, lead):
        world.write(peer.path, {"README.md": str(peer.path)})
        world.git(peer.path, "stash")
    refusal = denial(auth, "git stash pop")
    assert "belongs to lead" in refusal and "git stash pop 'stash@{1}'" in refusal
    for line in ("git stash drop 0", "git stash; make; git stash pop -q", "git stash clear"):
        assert "belongs to lead" in denial(auth, line)
    assert denial(auth, "git stash pop 'stash@{1}'") == denial(lead, "git stash pop") == ""
    world.write(auth.path, {"README.md": "more"})
    assert denial(auth, "git stash && make; git stash pop") == ""


def test_an_ordinary_call_starts_no_python(lead, auth, scratch):
    lead.claim("add", "--mode", "exclusive", "db/")
    world.write(scratch, {"fake/pcc-claim": "#!/bin/sh\necho '{\"hookSpecificOutput\": 1}'\n"})
    (scratch / "fake/pcc-claim").chmod(0o755)
    fake = {"PCC_COMMANDS": str(scratch / "fake")}
    for line in ("npm test 2>&1 | tail", "git stash list >/dev/null", "sed -n 1,9p main.c | uniq"):
        assert fire(auth, "shell", "PreToolUse", line, **fake) == {}
    assert fire(auth, "shell", "PreToolUse", "rm db/1.sql", **fake) == 1
