import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support import world
from sync.trees import ODD_NAMES, fails, sync, texts, transport, tree


def test_any_file_makes_the_round_trip_with_any_far_tools(via, scratch):
    odd = ODD_NAMES + ([os.fsdecode(b"latin\xe9")] if sys.platform == "linux" else [])
    world.write("near", {name: os.fsencode(name) for name in odd})
    world.write("near", {"empty": "", "run": "#!/bin/sh\n", "own/bytes": bytes(range(256))})
    for name, mode in (("run", 0o755), ("empty", 0o444), ("own/bytes", 0o600), ("own", 0o700)):
        os.chmod(f"near/{name}", mode)
    links = {"to-folder": "own", "dangling": "/no/" + "where" * 30, "up\nlink": "../a//b\n"}
    for name, target in links.items():
        os.symlink(target, f"near/{name}")
    os.mkdir("near/hollow")
    far, wanted = "-far 'side'", tree("near")

    assert sync("push", "near", f"./{far}", via=via)[1]["files"] == len(wanted)
    assert tree(far) == wanted
    assert os.stat(f"{far}/own").st_mode & 0o777 == 0o700
    assert sync("pull", f"./{far}", "back", via=via)[1]["files"] == len(wanted)
    assert tree("back") == wanted
    assert os.path.isdir("back/hollow")

    shutil.rmtree(scratch / "pcc/sync")
    said, totals = sync("push", "near", f"./{far}", via=via)
    assert (said, totals["files"], totals["unchanged"]) == ({}, 0, len(wanted))
    assert not os.listdir("far-tmp") and not list(scratch.rglob(".pcc-sync*"))
    assert not list(scratch.rglob("pwned"))


def test_a_repository_comes_back_clean_and_then_with_the_far_changes(repo):
    world.write(repo, {".pcc/kept": "a", ".pcc-sync/kept": "b", "run": "", "old": "o", "bad": "x"})
    os.chmod("run", 0o755)
    os.symlink(".pcc", "to-folder")
    os.symlink("nowhere", "dangling")
    world.commit(repo, {})
    sync("push", ".", "../far")
    assert not os.path.exists("../far/.git")
    assert tree("../far") == tree(repo)
    assert sync("pull", "../far", ".", "--delete")[1]["files"] == 0
    assert world.git(repo, "status", "--porcelain", "--ignored") == ""

    os.unlink("../far/bad")
    os.rename("../far/old", "../far/new")
    world.write("../far", {"blob": bytes(range(256))})
    sync("pull", "../far", ".", "--delete")
    assert tree(repo) == tree("../far")
    assert world.git(repo, "status", "--porcelain") == " D bad\n D old\n?? blob\n?? new"


def test_one_edit_sends_that_file_alone_in_at_most_three_calls(scratch):
    world.write("near", {f"src/{n}": "old" for n in range(30)})
    # It chatters like a login script, and like an upload it takes all input before it starts.
    via = transport('echo >>calls; echo Welcome; cat >input; sh -c "$1" <input >output; cat output')
    sync("push", "near", "far", via=via)
    world.write("near", {"src/7": "newer"})
    os.unlink("calls")
    said, totals = sync("push", "near", "far", "--verbose", via=via)
    assert (said, totals["bytes"], totals["unchanged"]) == ({"src/7": "sent"}, 5, 29)
    assert len(Path("calls").read_text()) <= 3


def test_far_changes_are_replaced_and_reported_however_small(via):
    world.write("near", dict.fromkeys(["same-size", "mode", "removed", "calm"], "local"))
    os.utime("near/same-size", (10**9, 10**9))
    world.write("far", {"calm": "first", "theirs": "far"})
    assert sync("push", "near", "far", via=via)[0] == {"calm": "replaced"}
    before = os.stat("far/same-size")
    world.write("far", {"same-size": "LOCAL"})
    os.utime("far/same-size", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.chmod("far/mode", 0o700)
    os.unlink("far/removed")
    said, totals = sync("push", "near", "far", via=via)
    assert (said, totals["files"]) == ({"same-size": "replaced", "mode": "replaced"}, 3)
    assert tree("far") == tree("near") | {"theirs": tree("far")["theirs"]}


def test_a_far_edit_between_two_calls_is_reported_too():
    world.write("near", {"file": "one"})
    via = transport('sh -c "$1"; if [ -e meddle ]; then echo meddled >>far/file; fi')
    sync("push", "near", "far", via=via)
    world.write(".", {"near/file": "two", "meddle": ""})
    assert sync("push", "near", "far", via=via)[0] == {"file": "replaced"}


def test_delete_removes_only_what_was_pushed_and_is_unchanged():
    names = ["old/deep/a", "edited", "was-there", "hidden", "stays"]
    world.write("near", dict.fromkeys(names, "x"))
    world.write("far", {"was-there": "x", "theirs": "x"})
    sync("push", "near", "far")
    shutil.rmtree("near/old")
    os.unlink("near/edited")
    os.unlink("near/was-there")
    world.write("far", {"edited": "work"})
    sync("push", "near", "far")
    before = tree("far")
    assert "old/deep/a" in before
    flags = ("push", "near", "far", "--delete", "--exclude", "hidden")
    wanted = {"old/deep/a": "deleted", "edited": "kept", "hidden": "excluded"}
    assert sync(*flags, "--dry-run")[0] == wanted
    assert tree("far") == before
    assert sync(*flags)[0] == wanted
    assert sorted(os.listdir("far")) == ["edited", "hidden", "stays", "theirs", "was-there"]


def test_what_is_in_the_way_is_not_followed_and_a_folder_of_work_is_kept():
    world.write(".", {"near/linked/a": "ours", "near/file": "ours", "far/file/work": "theirs"})
    world.write("outside", {"a": "ours"})
    os.symlink("../outside", "far/linked")
    *files, _ = world.records("pcc-sync", "push", "near", "far")
    copies = {file["path"]: file["copy"] for file in files if file["status"] == "replaced"}
    assert copies.keys() == {"linked", "file"}
    assert texts("far") == {"linked/a": "ours", "file": "ours", f"{copies['file']}/work": "theirs"}
    assert texts("outside") == {"a": "ours"}


@pytest.mark.parametrize("verb", ["push", "pull"])
def test_a_cut_leaves_no_half_file_and_the_next_goes_on_from_there(verb, via, scratch):
    chance = random.Random(0)
    world.write("from", {f"d{n % 2}/{n}": chance.randbytes(100_000) for n in range(20)})
    cut = "dd bs=1000 count=1200 iflag=fullblock 2>/dev/null"
    cutting = f'{cut} | {via} "$1"' if verb == "push" else f'{via} "$1" | {cut}'
    flaky = transport(f'if [ -e mended ]; then {via} "$1"; else {cutting}; fi')
    assert "Run it again" in fails(verb, "from", "to", "--via", flaky)
    arrived = tree("to")
    assert 5 < len(arrived) < 20
    assert arrived.items() <= tree("from").items()
    assert not os.listdir("far-tmp") and not list(scratch.rglob("*.part"))
    world.write(".", {"mended": ""})
    assert sync(verb, "from", "to", via=flaky)[1]["files"] == 20 - len(arrived)
    assert tree("to") == tree("from")


def test_a_far_side_that_cannot_write_gets_no_half_file():
    world.write("near", {"large": bytes(300_000), "small": "x"})
    fails("push", "near", "far", "--via", transport('ulimit -f 100; trap "" XFSZ; sh -c "$1"'))
    assert tree("far").items() <= tree("near").items()


def test_a_far_side_that_cannot_write_a_byte_still_says_why():
    world.write("near", {"a": "x"})
    via = transport('ulimit -f 0; trap "" XFSZ; sh -c "$1"')
    assert "tar: " in fails("push", "near", "far", "--via", via)


def test_scratch_files_may_be_on_another_file_system():
    if not os.path.isdir("/dev/shm"):
        pytest.skip("needs a second file system")
    world.write("near", {"a/b": "x"})
    os.symlink("a", "near/link")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as other:
        sync("push", "near", f"{other}/far")
        sync("pull", f"{other}/far", f"{other}/back")
        assert tree(f"{other}/back") == tree("near")
        assert sorted(os.listdir(other)) == ["back", "far"]


def test_a_damaged_ledger_costs_only_time_and_an_old_one_expires(scratch):
    world.write("near", {"a": "1"})
    sync("push", "near", "far")
    (ledger,) = (scratch / "pcc/sync").iterdir()
    ledger.write_bytes(ledger.read_bytes()[:-9])
    world.write(ledger.parent, {"old": ""})
    os.utime(ledger.parent / "old", (0, 0))
    assert sync("push", "near", "far")[1]["unchanged"] == 1
    world.write("near", {"a": "22"})
    assert sync("push", "near", "far")[0] == {}
    assert list(ledger.parent.iterdir()) == [ledger]


def test_ctrl_c_keeps_what_arrived_and_leaves_no_scratch_files(scratch):
    world.write("near", {str(n): os.urandom(100_000) for n in range(40)})
    os.mkdir("tmp")
    # The second call passes on a part of its input, and takes the rest only once told to.
    wait = "until [ -e go ]; do sleep 0.05; done"
    gate = f"(dd bs=1000 count=999 iflag=fullblock; {wait}; cat >rest)"
    via = transport(f'if [ -d far ]; then {gate} | TMPDIR=$PWD/tmp sh -c "$1"; else sh -c "$1"; fi')
    push = subprocess.Popen(
        ["pcc-sync", "push", "near", "far", "--via", via],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    world.eventually(lambda: list(scratch.glob("tmp/*/tree/*")))
    push.send_signal(signal.SIGINT)
    world.write(".", {"go": ""})
    assert push.wait() == 130
    world.eventually(lambda: not os.listdir("tmp"))
    assert tree("far") and tree("far").items() <= tree("near").items()
