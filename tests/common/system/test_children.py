import os
import signal
import sys

import psutil
import pytest

from pcc_common.system import children, files, locks, user_commands, wording
from support import world

STUBBORN = "trap '' TERM; sleep 600 & echo $!; wait"


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_child_that_ignores_sigterm_is_killed_with_its_group():
    child = children.start(["sh", "-c", STUBBORN], place="group")
    grandchild = int(child.stdout.readline())
    children.end(child, grace=0.05)
    assert child.returncode == -signal.SIGKILL
    world.eventually(lambda: is_gone(grandchild))


def test_a_child_gets_its_grace_period_however_much_it_prints_in_it():
    script = "trap 'head -c 1000000 /dev/zero; exit 7' TERM; echo; while :; do sleep 0.01; done"
    child = children.start(["sh", "-c", script])
    child.stdout.readline()
    children.end(child, grace=60)
    assert child.returncode == 7


def test_a_child_that_takes_too_long_is_ended():
    child = children.start(["sleep", "600"], place="session")
    with pytest.raises(children.TimedOut):
        children.finish(child, timeout=0.01)
    assert child.returncode == -signal.SIGTERM


def test_a_lock_lasts_as_long_as_a_child_that_inherited_it(scratch):
    lock = locks.acquire(str(scratch / "lock"))
    child = children.start(["sleep", "600"], pass_fds=[lock])
    os.close(lock)
    with pytest.raises(locks.Busy):
        locks.acquire(str(scratch / "lock"), timeout=0)
    children.end(child)
    os.close(locks.acquire(str(scratch / "lock"), timeout=0))


def test_a_users_command_has_no_terminal_and_no_stdin_and_may_print_any_bytes(scratch):
    command = r"[ -t 1 ] || printf '\377'; cat; pwd >&2; exit 5"
    with open(scratch / "log", "wb") as log:
        assert user_commands.run(command, cwd="/", env=os.environ, output=log) == 5
    assert (scratch / "log").read_bytes() == b"\xff/\n"


def test_no_hook_and_no_use_of_git_loads_sh():
    imports = "import sys, pcc_common.hooks, pcc_common.notify, pcc_common.vcs.git"
    assert (
        world.run(sys.executable, "-c", f"{imports}; print('sh' in sys.modules)").stdout
        == "False\n"
    )


def test_expiry_deletes_what_is_old_and_follows_no_link(scratch):
    world.write(scratch, {"logs/old": "", "logs/folder/old": "", "logs/new": "", "kept/file": ""})
    (scratch / "logs/link").symlink_to(scratch / "kept")
    for name in ("old", "folder", "link"):
        os.utime(scratch / "logs" / name, (1, 1), follow_symlinks=False)
    files.expire(str(scratch / "logs"), 3600)
    assert os.listdir(scratch / "logs") == ["new"]
    assert os.listdir(scratch / "kept") == ["file"]


def test_counts_and_amounts():
    assert [wording.counted(n, "file") for n in (0, 1, 2000)] == [
        "0 files",
        "1 file",
        "2,000 files",
    ]
    assert [wording.dollars(n) for n in (0, 0.004, 1234.5)] == ["$0.00", "$0.0040", "$1,234.50"]
