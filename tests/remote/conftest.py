"""One server for a whole file of tests, each of which has accounts of its own."""

import itertools
import os
from contextlib import closing
from unittest import mock

import pytest

from pcc_common.state import store
from pcc_mcp.remote import keys
from support import boxes, remote, world
from support.proxy import Proxy

LIMITS = {
    "PCC_REMOTE_MAX_SESSIONS": "40",
    "PCC_REMOTE_MAX_BOXES": "2",
    "PCC_REMOTE_MAX_TRANSFER_MIB": "1",
}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def front():
    with Proxy() as proxy:
        yield proxy


@pytest.fixture(scope="module")
def _host(tmp_path_factory, front):
    folder = tmp_path_factory.mktemp("host")
    variables = world.environment(folder) | boxes.native("bubblewrap", folder)
    with mock.patch.dict(os.environ, variables, clear=True):
        # Started in a repository, which its callers must not reach.
        options = {"env": LIMITS, "cwd": world.make_repo(folder / "repo"), "port": front.behind}
        server = remote.Server("--behind-proxy", "--url", front.origin, **options)
    with server:
        yield server
    with mock.patch.dict(os.environ, variables, clear=True):
        boxes.kill_all()


@pytest.fixture
def server(_host, front, scratch, monkeypatch):
    """The test's own commands run as on the server's machine."""
    monkeypatch.setenv("PCC_HOME", _host.env["PCC_HOME"])
    front.reset()
    return _host


@pytest.fixture
def db(server):
    with closing(store.connect().require(keys.SCHEMA)) as connection:
        yield connection


@pytest.fixture
def account(db):
    """Makes a new account, and gives its name and key."""

    def make():
        name = f"user{next(_numbers)}"
        return name, keys.add(db, name)[1]

    return make


@pytest.fixture
def bridge(server, scratch):
    """Starts bridges as on a laptop: with a store of their own, and a browser that takes notes."""
    started = []
    world.write(scratch, {"bin/browser": f'#!/bin/sh\necho "$1" >> {scratch}/opened\n'})
    (scratch / "bin/browser").chmod(0o755)

    def start(*argv, **env):
        laptop = {"PCC_HOME": str(scratch / "laptop"), "BROWSER": "browser"}
        started.append(remote.Stdio(*argv or ("pcc-mcp", "bridge", server.url), **laptop | env))
        return started[-1]

    yield start
    for one in started:
        one.process.stdin.close()
    for one in started:
        one.close()
