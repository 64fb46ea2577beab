import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support import world
from support.forge import Forge
from support.world import commit, git, records, run

WATCH = "pcc-merge-watch"
CRONTAB = """#!/bin/sh
table=$HOME/crontab
[ ! -e "$table.locked" ] || { echo "crontab: permission denied" >&2; exit 1; }
case $1 in
-l) cat "$table" 2>/dev/null || { echo "no crontab for you" >&2; exit 1; } ;;
-) cat >"$table" ;;
esac
"""


@pytest.fixture
def table(scratch):
    """The file behind a `crontab` of the test's own."""
    world.write(scratch, {"bin/crontab": CRONTAB})
    (scratch / "bin/crontab").chmod(0o755)
    return scratch / "home/crontab"


def run_as_cron(table):
    """No terminal and next to no environment. A bare % ends the command, and \\% is a %."""
    command = table.read_text().splitlines()[-1].split(" ", 5)[5]
    command = re.match(r"(?:\\.|[^%])*", command)[0]
    command = re.sub(r"\\(.)", lambda pair: "%" if pair[1] == "%" else pair[0], command)
    home = os.environ["HOME"]
    done = subprocess.run(
        ["/bin/sh", "-c", command],
        env={"HOME": home, "PATH": "/usr/bin:/bin"},
        cwd=home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    assert done.stdout + done.stderr == b"", "cron would send mail"
    log = Path(os.environ["PCC_HOME"], "merge-watch.log")
    said = log.read_text()
    log.write_text("")
    return done.returncode, said


def merged_in(path):
    git(world.make_repo(path), "switch", "-qc", "api")
    commit(path, {"api": "1"})
    run(WATCH, "subscribe", "api", "--target", "main", cwd=path)
    git(path, "branch", "-f", "main", "api")
    return path


def test_only_our_line_is_ever_edited(table):
    before = b"MAILTO=me\r\n\n# caf\xe9\n0 1 * * * pcc-merge-watch poll\n"
    after = b"# * * * * * off # pcc-merge-watch\n@reboot other\n"
    table.write_bytes(before)
    run(WATCH, "cron", "show", status=1)
    run(WATCH, "cron", "install")
    table.write_bytes(table.read_bytes() + after)
    (made,) = records(WATCH, "cron", "install", "--interval", "15m", "--rebase")
    assert table.read_bytes() == before + made["line"].encode() + b"\n" + after
    assert made["line"].startswith("*/15 * * * * ")
    assert records(WATCH, "cron", "show") == [made]

    assert "cannot repeat" in run(WATCH, "cron", "install", "--interval", "90", status=2).stderr
    table.with_suffix(".locked").touch()
    assert "permission denied" in run(WATCH, "cron", "install", status=3).stderr
    table.with_suffix(".locked").unlink()
    assert records(WATCH, "cron", "remove")[0]["installed"] is False
    assert table.read_bytes() == before + after


def test_the_line_polls_every_repository_whatever_is_wrong_with_one(table, scratch, monkeypatch):
    monkeypatch.setenv("PCC_HOME", str(scratch / "it's 100% \\%s $HOME"))
    broken, deleted = merged_in(scratch / "a broken"), merged_in(scratch / "b deleted")
    good = merged_in(scratch / "it's my 50% repo")
    config = (broken / ".git/config").read_text()
    (broken / ".git/config").write_text("[broken")
    shutil.rmtree(deleted)
    run(WATCH, "cron", "install")

    status, said = run_as_cron(table)
    first, second, third = said.splitlines()
    assert status == 3 and f"cannot poll {broken}" in first and str(deleted) in second
    assert world.checked_records(third)[0]["repo"] == str(good)
    assert "a broken" in Path(os.environ["PCC_HOME"], "faults.jsonl").read_text()

    (broken / ".git/config").write_text(config)
    assert world.checked_records(run_as_cron(table)[1])[0]["repo"] == str(broken)
    assert run_as_cron(table) == (0, "")


class _WantsPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()

    def log_message(self, *_):
        pass


def test_a_remote_that_wants_a_password_is_logged_and_nobody_is_asked(table, scratch):
    repo = merged_in(scratch / "repo")
    world.write(scratch, {"ask": '#!/bin/sh\ntouch "$HOME/asked"\n'})
    (scratch / "ask").chmod(0o755)
    git(repo, "config", "core.askPass", scratch / "ask")
    run(WATCH, "cron", "install")
    with HTTPServer(("127.0.0.1", 0), _WantsPassword) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        git(repo, "remote", "add", "origin", f"http://127.0.0.1:{server.server_port}/x.git")
        status, said = run_as_cron(table)
        server.shutdown()
    assert status == 0 and "could not read Username" in said and '"type":"merged"' in said
    assert not (scratch / "home/asked").exists()


def test_the_line_outlives_an_upgrade_and_its_log_stays_small(table, scratch):
    link = scratch / "home/.local/share/pcc/bin"
    link.parent.mkdir(parents=True)
    link.symlink_to(world.COMMANDS)
    (made,) = records(WATCH, "cron", "install")
    assert str(link) in made["line"] and str(world.COMMANDS) not in made["line"]
    log = Path(made["log"])
    for _ in range(2):
        log.write_text("x" * 300_000)
        run(WATCH, "poll", "--all")
    assert run_as_cron(table) == (0, "")
    assert sum(file.stat().st_size for file in log.parent.glob("merge-watch.log*")) == 300_000


def test_with_rebase_the_line_brings_parked_workspaces_up_to_date(table, scene, repo):
    api, ui = (scene.workspace(name, {name: "1"}) for name in ("api", "ui"))
    run(WATCH, "cron", "install", "--rebase")
    assert run_as_cron(table) == (0, "")
    landed = scene.land(api["branch"])
    status, said = run_as_cron(table)
    assert status == 0, said
    assert git(ui["path"], "rev-parse", "HEAD^") == landed


def test_the_line_reclaims_a_workspace_whose_pull_request_was_merged(table, repo):
    with Forge(repo) as forge:
        (made,) = records("pcc-session", "create", "--name", "auth")
        commit(made["path"], {"auth.txt": "a"})
        run("pcc-merge", "land", "--via=pr", "--no-test", "auth")
        forge.merge(forge.pulls[0], {"auth.txt": "a"})
        run(WATCH, "poll")  # Under cron gh would not know the stand-in.
        (repo.parent / "bin/gh").unlink()
        world.write(repo.parent, {"bin/gh": "#!/bin/sh\nexit 4\n"})
        (repo.parent / "bin/gh").chmod(0o755)
        run(WATCH, "cron", "install")
        status, said = run_as_cron(table)
    assert (status, world.checked_records(said)[-1]["reclaimed"]) == (0, True)
    assert not Path(made["path"]).exists()
