"""What is cached, by what, and what never is."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import boxes, world
from templates import projects

pytestmark = pytest.mark.usefixtures("marked")


def entries():
    return sorted(Path(os.environ["PCC_HOME"]).glob("box-cache/*"))


@pytest.mark.parametrize("kind", boxes.cases(["bubblewrap", "docker", "e2b"]))
def test_the_second_box_gets_what_set_up_made_and_nothing_that_the_first_did(tool, scratch, kind):
    with boxes.provider(kind, scratch):
        first = tool.create("--no-network")
        mark = tool.sh(first, "cat repo/my*/mark")
        tool.sh(first, 'cd repo/my* && echo spoilt | tee mark new "$HOME/bin/greet"')
        tool.run("kill", first["id"])
        second = tool.create("--no-network")

        assert second["labels"] == {"template": "marked"}
        assert tool.sh(second, "cat repo/my*/mark") == mark
        assert tool.sh(second, "ls -A repo; ls repo/*").split("\n") == [
            "my deps[1]",
            *("lock", "mark", "secret", "seen"),
        ]
        assert tool.sh(second, "greet") == "it's `$(box)`"
        assert tool.sh(second, "sh -lc greet") == "it's `$(box)`"


def test_the_key_is_the_template_and_the_lock_files(tool, native, repo):
    first = tool.mark()
    world.commit(repo, {"source.txt": "changed\n"})
    assert tool.mark() == first

    world.write(repo, {"deps.lock": "two\n"})
    assert tool.mark() != first
    world.write(repo, {"deps.lock": "one\n"})
    assert tool.mark() == first

    file = Path.home() / ".config/pcc/templates/marked.toml"
    file.write_text(file.read_text().replace("mkdir -p", "mkdir  -p"))
    assert tool.mark() != first


def test_set_up_sees_only_lock_files_and_no_credential_in_them(tool, native, repo, scratch):
    world.write(scratch, {"private": "outside"})
    npmrc = "fund=false\n//h/:_authToken=t0ken\n@a:registry=https://me:pw@h/\n"
    files = {"a/deps.lock": "", "kept/deps.lock": "", "ignored/deps.lock": "", "link/other": ""}
    world.write(repo, files | {".npmrc": npmrc, ".pccignore": "kept/", ".gitignore": "ignored"})
    (repo / "link/deps.lock").symlink_to(scratch / "private")

    box = tool.create(env={"MY_SECRET": "hidden"})

    assert tool.sh(box, "cat repo/my*/seen") == "./.npmrc ./a/deps.lock ./deps.lock"
    assert tool.sh(box, "cat repo/my*/lock repo/my*/secret") == "one\nfund=false"


def test_boxes_that_start_together_share_one_set_up(tool, native):
    argv = ["pcc-sandbox", "create", "--template", "marked"]
    makers = [subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) for _ in range(4)]
    made = [world.checked_records(maker.communicate()[0])[0] for maker in makers]

    assert len({tool.sh(box, "cat repo/my*/mark") for box in made}) == 1
    assert len(entries()) == 1


def test_an_entry_that_is_damaged_old_or_cleared_is_made_again(tool, native):
    marks = [tool.mark()]
    (entry,) = entries()
    for damage in (lambda data: data[:-9], lambda data: data[:-1] + bytes([data[-1] ^ 1])):
        entry.write_bytes(damage(entry.read_bytes()))
        marks.append(tool.mark())
    eight_days_ago = (time.time() - 8 * 86400,) * 2
    os.utime(entry, eight_days_ago)
    marks.append(tool.mark())
    assert len(set(marks)) == 4

    tool.run("cleanup")
    assert tool.ask("templates", "show", "marked")[0]["cached_bytes"] == entry.stat().st_size
    os.utime(entry, eight_days_ago)
    tool.run("cleanup", "--dry-run")
    assert entries()
    tool.run("cleanup")
    assert not entries()

    tool.mark()
    assert tool.ask("templates", "clear", "marked")[0]["cached_bytes"] == 0


def test_a_failed_set_up_shows_why_and_leaves_no_box_and_no_cache(tool, native, scratch):
    projects.own_template("bad", 'setup = ["true", "echo no such package; false; true"]')

    said = tool.said("create", "--template", "bad", status=3)

    assert "  no such package\n" in said
    assert "cannot set up bad: command 2 of setup ended with status 1." in said
    assert not [*entries(), *tool.ask("list", "--all"), *(scratch / "pcc/boxes").iterdir()]


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_nobody_can_enter_during_set_up_and_a_cut_one_leaves_nothing(tool, native, scratch, ending):
    projects.own_template("slow", 'setup = "touch begun; sleep 600"')
    maker = subprocess.Popen(["pcc-sandbox", "create", "--template", "slow", "--name", "b"])
    world.eventually(lambda: list(scratch.glob("pcc/boxes/*/work/repo/begun")))

    assert "still starting" in tool.said("exec", "b", "--", "true", status=125)
    maker.send_signal(ending)
    maker.wait()

    assert not [*tool.ask("list"), *entries(), *(scratch / "pcc/boxes").iterdir()]
