"""A transport named ssh is kept open from one call to the next."""

import os
from pathlib import Path

from support import world
from sync.trees import ODD_NAMES, fails, sync, tree


def ssh(script):
    """A program of that name, in which $1 is the far command."""
    Path("ssh").write_text(f"#!/bin/sh\necho >>logins; echo Welcome\n{script}\necho >>logouts\n")
    os.chmod("ssh", 0o755)
    return "./ssh"


def logins():
    count = len(Path("logins").read_text())
    assert len(Path("logouts").read_text()) == count
    os.unlink("logins")
    os.unlink("logouts")
    return count


def test_a_push_and_a_pull_log_in_once_each_and_log_out(via):
    via = ssh(f'{via} "$1"')
    world.write("near", {f"{name}/file": "one" for name in ODD_NAMES})
    assert sync("push", "near", "far", via=via)[1]["files"] == len(ODD_NAMES)
    assert (tree("far"), logins()) == (tree("near"), 1)
    assert sync("pull", "far", "back", via=via)[1]["files"] == len(ODD_NAMES)
    assert (tree("back"), logins()) == (tree("near"), 1)
    assert sync("push", "near", "far", via=via)[1]["files"] == 0
    assert logins() == 1


def test_a_third_call_logs_in_again():
    world.write(".", {"near/same-size": "one", "far/same-size": "two"})
    assert sync("push", "near", "far", via=ssh('sh -c "$1"'))[0] == {"same-size": "replaced"}
    assert (tree("far"), logins()) == (tree("near"), 2)


def test_a_far_side_that_fails_or_hangs_up_is_not_waited_for():
    world.write(".", {"near/a": "one", "file": ""})
    assert "Not a directory" in fails("push", "near", "file/far", "--via", ssh('sh -c "$1"'))
    assert "Run it again" in fails("push", "near", "far", "--via", ssh('head -n 1 | sh -c "$1"'))
    assert tree("far") == {}
