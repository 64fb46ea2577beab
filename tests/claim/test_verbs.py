import json
import os
import subprocess

from support import world

EXCLUSIVE = ("add", "--mode", "exclusive")


def brief(records):
    return [(record["path"], record["mode"], record["holder"]) for record in records]


def test_advisory_claims_warn_and_exclusive_ones_refuse_all_or_none(lead, auth):
    assert brief(auth.claim("add", "a.py")) == [("a.py", "advisory", "auth")]
    shared = world.run("pcc-claim", "add", "a.py", cwd=lead.path)
    assert "warning: a.py is claimed by auth" in shared.stderr
    auth.claim(*EXCLUSIVE, "--reason", "renumbering", "db/")
    for mode in ("advisory", "exclusive"):
        [refusal] = lead.claim("add", "--mode", mode, "free.py", "db/1.sql", status=1)
        assert refusal["type"] == "claim_conflict"
        assert (refusal["path"], refusal["claimed"]) == ("db/1.sql", "db/")
        assert (refusal["reason"], refusal["session_id"]) == ("renumbering", auth.id)
    assert lead.claim("list", "--mine", "--json")[0]["path"] == "a.py"
    assert auth.claim("check", "db/1.sql", "free.py") == []
    events = world.records("pcc-session", "events", "--kind", "claimed")
    assert events[-1]["data"] == {"paths": ["db/"], "mode": "exclusive", "reason": "renumbering"}


def test_a_path_has_one_key_however_it_is_spelled(lead, auth, scratch):
    world.write(lead.path, {"src/f.py": "", "src/café.py": ""})
    (lead.path / "link").symlink_to("src")
    (scratch / "door").symlink_to(lead.path)
    auth.claim(*EXCLUSIVE, "src/f.py", "src/café.py", "bad\udcff.py")
    for spelling in [
        "./f.py",
        "f.py",
        "../src/../src//f.py",
        "../link/f.py",
        auth.path / "src/f.py",
        scratch / "door/src/f.py",
        "cafe\u0301.py",
        "../bad\udcff.py",
    ]:
        assert len(lead.claim("check", spelling, cwd=lead.path / "src", status=1)) == 1
    assert lead.claim("check", "SRC/F.py") == []


def test_case_is_folded_where_the_repository_ignores_it(lead, auth):
    world.git(lead.path, "config", "core.ignoreCase", "true")
    assert brief(auth.claim("add", "Src/*.PY"))[0][0] == "Src/*.PY"
    assert lead.claim("check", "src/F.py", status=1)


def test_a_real_name_with_brackets_is_that_file_in_every_checkout(lead, auth):
    world.write(auth.path, {"app/[id].tsx": "", "app/[slug]/page.tsx": ""})
    auth.claim(*EXCLUSIVE, "app/[id].tsx", "app/[slug]/*.tsx")
    assert lead.claim("check", "app/i.tsx", "app/s/page.tsx") == []
    assert len(lead.claim("check", "app/[id].tsx", "app/[slug]/new.tsx", status=1)) == 2


def test_a_file_in_a_nested_repository_is_keyed_from_our_checkout(lead):
    world.make_repo(lead.path / "vendor/lib")
    (lead.path / "out").symlink_to("../elsewhere")
    assert [c["path"] for c in lead.claim("add", "vendor/lib/x", "out")] == ["vendor/lib/x", "out"]


def test_bad_input_gets_one_line_and_claims_nothing(lead, scratch):
    for arguments, cause in [
        (["add", "ok.py", "../elsewhere"], "outside the repository"),
        (["add", "ok.py", ".git/config"], "outside the repository"),
        (["add", "--ttl", "soon", "ok.py"], "not a duration"),
        (["check", "--session", "nobody", "ok.py"], "no session or workspace named"),
        (["release"], "--all"),
    ]:
        [line] = world.run("pcc-claim", *arguments, status=2).stderr.splitlines()
        assert cause in line
    assert lead.claim("list") == []


def test_paths_come_from_a_pipe_as_lines_or_records(lead, auth, scratch):
    world.write(lead.path, {"src/f.py": ""})
    taken = auth.claim("add", "-z", "-", stdin="src/f.py\0two\nlines\0")
    below = lead.path / "src"
    assert lead.claim("check", "-", stdin="src/f.py\n", cwd=below, status=1)
    assert lead.claim("check", "-", stdin="f.py\n", cwd=below, status=1)
    assert auth.claim("release", "-", stdin="") == []
    piped = "".join(json.dumps(record) + "\n" for record in taken)
    assert len(auth.claim("release", "--session", "auth", "-", stdin=piped, cwd=scratch)) == 2


def test_release_frees_ones_own_and_with_force_anothers_who_is_told(lead, auth):
    auth.claim(*EXCLUSIVE, "db/", "src/a.py", "src/b.py", "last.py")
    assert "--force" in world.run("pcc-claim", "release", "db/", status=1).stderr
    part = world.run("pcc-claim", "release", "db/1.sql", cwd=auth.path, status=1)
    assert "your claim on db/" in part.stderr
    assert len(auth.claim("release", "src/", "never.py")) == 2
    assert brief(lead.claim("release", "--force", "db/1.sql")) == [("db/", "exclusive", "auth")]
    assert "lead freed your claim on db/" in auth.inbox()[-1]["text"]
    assert brief(auth.claim("release", "--all")) == [("last.py", "exclusive", "auth")]
    assert lead.claim("list") == []


def test_wait_takes_the_claim_when_it_is_released(lead, auth):
    auth.claim(*EXCLUSIVE, "a.py")
    lead.claim(*EXCLUSIVE, "--wait", "0.3", "a.py", status=1)
    argv = ["pcc-claim", *EXCLUSIVE, "--wait", "5m", "a.py"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as waiting:
        assert b"waiting" in waiting.stderr.readline()
        auth.claim("release", "a.py")
        assert json.loads(waiting.stdout.read())["holder"] == "lead"


def test_a_commit_is_refused_only_by_anothers_exclusive_claim(lead, auth):
    hook = lead.path / ".git/hooks/pre-commit"
    world.write(hook.parent, {hook.name: "#!/bin/sh\nexec pcc-claim pre-commit\n"})
    hook.chmod(0o755)
    lead.claim(*EXCLUSIVE, "README.md")
    lead.claim("add", "notes.md")
    world.write(auth.path, {"README.md": "mine\n", "notes.md": "mine\n"})

    def commit(*args, **options):
        return world.run("git", "commit", "-m", "Mine", *args, cwd=auth.path, **options).stderr

    assert "README.md is claimed exclusively by lead" in commit("-a", status=1)
    commit("README.md", status=1)
    world.git(auth.path, "add", "notes.md")
    assert "warning: notes.md is claimed by lead" in commit()
    world.git(auth.path, "checkout", "README.md")

    world.commit(lead.path, {"README.md": "theirs\n"})
    world.git(auth.path, "merge", "--no-commit", "main")
    assert commit() == ""

    world.write(auth.path, {"README.md": "mine\n"})
    assert "warning: README.md" in commit("-a", env={"PCC_CLAIMS_ENFORCE": "warn"})
    world.write(auth.path, {"README.md": "mine again\n"})
    world.write(os.environ["HOME"], {"broken/state.db": "not a database" * 100})
    assert "not checked" in commit("-a", env={"PCC_HOME": os.environ["HOME"] + "/broken"})
