"""Shorthands for the tests that run many commands."""

import os
import subprocess

from support.world import records

__all__ = ["records", "sandbox"]


def sandbox(*arguments, stdin=b"", status=0, env=None):
    """pcc-sandbox, in bytes."""
    argv = ["pcc-sandbox", *map(str, arguments)]
    done = subprocess.run(argv, input=stdin, capture_output=True, env=os.environ | (env or {}))
    said = (done.stdout + done.stderr).decode(errors="replace")
    assert status is None or done.returncode == status, f"{argv}: {said}"
    return done
