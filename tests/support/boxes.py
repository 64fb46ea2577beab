"""Bringing up each provider of boxes for a test.

with boxes.provider("srt", scratch):
    box = boxes.create("--timeout", "5m")
"""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from support import world

KINDS = ("bubblewrap", "srt", "docker", "e2b", "ssh", "daytona", "cloudflare", "nomad")
REAL_E2B_KEY = os.environ.get("PCC_TEST_E2B_KEY")
"""Set it to run against the service, at a cost. An E2B_API_KEY that lies around is never used."""


def cases(kinds):
    """KINDS as parameters of a test. All but one local provider and one cloud are heavy."""
    light = ("bubblewrap", "e2b")
    return [pytest.param(kind, marks=() if kind in light else pytest.mark.heavy) for kind in kinds]


@contextmanager
def environment(kind, scratch):
    """Start what KIND needs, and yield the variables that make pcc choose it."""
    with ExitStack() as stack:
        if kind == "docker":
            from support import podman

            yield {"SANDBOX_PROVIDER": "docker", **stack.enter_context(podman.engine())}
        elif kind == "e2b" and REAL_E2B_KEY:
            real = {"E2B_API_KEY": REAL_E2B_KEY, "E2B_API_URL": "", "E2B_SANDBOX_URL": ""}
            yield {"SANDBOX_PROVIDER": "e2b", **real}
        elif kind == "ssh":
            from support import sshd

            needs_bubblewrap()
            yield {"SANDBOX_PROVIDER": "ssh", **stack.enter_context(sshd.machine(scratch / "ssh"))}
        elif kind in ("e2b", "daytona", "cloudflare", "nomad"):
            yield {
                "SANDBOX_PROVIDER": kind,
                **stack.enter_context(service(kind, scratch)).environment(),
            }
        else:
            yield native(kind, scratch)


def service(kind, scratch):
    """A stand-in for a cloud, or a real Nomad, to enter."""
    from support import cloudflare_bridge, daytona_service, e2b_service, nomad

    needs_bubblewrap()
    if kind == "nomad":
        return nomad.cluster()
    standins = {"e2b": e2b_service, "daytona": daytona_service, "cloudflare": cloudflare_bridge}
    return standins[kind].Service(scratch / kind)


def native(kind, scratch):
    """The variables for `bubblewrap` or `srt`, which is linked into the test's own bin."""
    if sys.platform == "linux" or kind == "bubblewrap":
        needs_bubblewrap()
    if kind == "srt":
        link = Path(scratch, "bin/srt")
        link.parent.mkdir(exist_ok=True)
        if not link.exists():
            link.symlink_to(world.needs_npm("srt"))
    return {"SANDBOX_PROVIDER": "native", "PCC_NATIVE_ISOLATION": kind}


def needs_bubblewrap():
    world.needs("bwrap")


@contextmanager
def provider(kind, scratch):
    """Within this, pcc makes its boxes with KIND. Those that are left are killed."""
    with environment(kind, scratch) as variables, using(variables):
        yield


@contextmanager
def using(variables):
    with mock.patch.dict(os.environ, variables):
        try:
            yield
        finally:
            kill_all()


def kill_all():
    from pcc_common.caller import Caller
    from pcc_sandbox.state import boxes

    db = boxes.open_store(Caller())
    left = [box.id for box in boxes.select(db, "ended_at IS NULL")]
    db.close()
    if left:
        world.run("pcc-sandbox", "kill", *left, status=None)


def run(*arguments, stdin=b"", status=0, env=None):
    """pcc-sandbox, in bytes."""
    argv = ["pcc-sandbox", *map(str, arguments)]
    done = subprocess.run(argv, input=stdin, capture_output=True, env=os.environ | (env or {}))
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert status is None or done.returncode == status, f"{argv}: {said}"
    return done


def ask(*arguments, **options):
    """The records of a verb."""
    return world.records("pcc-sandbox", *arguments, **options)


def create(*flags, **options):
    return ask("create", *flags, **options)[0]


def sh(box, script, *flags, stdin=b"", status=0):
    """Run SCRIPT in the box with that id or name. Input and output are bytes."""
    return run("exec", "--shell", *flags, box, "--", script, stdin=stdin, status=status)
