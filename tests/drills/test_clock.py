"""A clock that jumps. faketime gives a command another time than the rest of the world has."""

import os
import time
from pathlib import Path
from unittest import mock

from drills import drilling
from drills.drilling import field, pcc
from pcc_session.removal import trash
from support import warm, world


def at(jump, *argv, **options):
    # The kernel's times of files, and its monotonic clock, do not jump with the wall clock.
    real = {"NO_FAKE_STAT": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    return world.run(world.needs("faketime"), "-f", jump, *argv, env=real | warm.COLD, **options)


def test_no_jump_makes_clean_up_take_work_or_a_live_agent(repo, agents):
    parked, discarded = map(drilling.workspace_with_work, ("auth", "search"))
    pcc("pcc-session", "discard", "search")
    live = agents.start(repo, "ann", "--worktree")
    pcc("pcc-session", "send", "--to", "auth", "unread")
    for jump in ("+10y", "-10y"):
        at(jump, "pcc-session", "cleanup")
    assert field("alive", "pcc-session", "list") == ["true"]
    assert os.path.isdir(live["path"])
    # The rest of the journal has expired, which shows that the clock did jump.
    assert field("text", "pcc-session", "events") == ["unread"]
    pcc("pcc-session", "restore", "search")
    drilling.has_its_work(parked)
    drilling.has_its_work(discarded, "search")


def test_a_claim_that_a_jump_made_lapse_is_not_forgotten(repo, agents):
    agents.start(repo, "ann")
    pcc("pcc-claim", "add", "--mode", "exclusive", "--ttl", "1h", "README.md")
    assert at("+1y", "pcc-claim", "list").stdout == ""
    at("+1y", "pcc-claim", "cleanup")
    assert at("-1y", "pcc-claim", "list", "--field", "mode").stdout == "exclusive\n"


def test_the_trash_keeps_its_order_when_the_clock_is_set_back():
    trash.create("w-1", trash.Note("requested", head="earlier"))
    with mock.patch("time.time_ns", return_value=time.time_ns() - 10**15):
        trash.create("w-1", trash.Note("requested", head="later"))
    assert trash.to_restore("w-1").note.head == "later"


def test_what_a_filter_hides_is_saved_though_it_seems_older_than_its_checkout(repo):
    world.git(repo, "config", "filter.strip.clean", "grep -v output")
    world.commit(repo, {".gitattributes": "*.ipynb filter=strip\n", "a.ipynb": "code\n"})
    [path] = map(Path, field("path", "pcc-session", "create", "auth"))
    world.write(path, {"a.ipynb": "code\noutput\n"})
    world.git(path, "add", "a.ipynb")
    for stamp in (
        repo / ".git/worktrees/auth"
    ).iterdir():  # It was made before the clock went back.
        os.utime(stamp, (time.time() + 86400,) * 2)
    pcc("pcc-session", "discard", "auth")
    pcc("pcc-session", "restore", "auth")
    assert (path / "a.ipynb").read_text() == "code\noutput\n"


def test_a_jump_never_deletes_the_box_that_has_the_only_copy_of_a_tasks_work(scratch):
    world.needs("bwrap")
    os.environ.update(SANDBOX_PROVIDER="native", PCC_NATIVE_ISOLATION="bubblewrap")
    box = world.records("pcc-sandbox", "create", "--label", "task=t-1")[0]["id"]
    folder = scratch / "pcc/boxes" / box
    try:
        world.write(folder, {"work/result": "the only copy"})
        os.killpg(int((folder / "keeper").read_text().split()[0]), 9)  # As its clock would.
        world.eventually(lambda: field("state", "pcc-sandbox", "show", box) == ["expired"])
        at("+1y", "pcc-sandbox", "cleanup")
        assert (folder / "work/result").read_text() == "the only copy"
    finally:
        pcc("pcc-sandbox", "kill", box, status=None)
