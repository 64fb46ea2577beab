import os
import signal
from unittest import mock

import pytest

from support import bats, skipped, warm, world

# Started in the background or under nohup, we would hand these on to every child as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
for number in (signal.SIGHUP, signal.SIGQUIT):
    signal.signal(number, signal.SIG_DFL)


def pytest_configure(config):
    warm.variables()


def pytest_unconfigure(config):
    if reporter := config.pluginmanager.get_plugin("terminalreporter"):
        reasons = [report.longrepr[2] for report in reporter.stats.get("skipped", [])]
        if line := skipped.advice(reasons):
            reporter.write_line(line)


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".bats":
        return bats.BatsFile.from_parent(parent, path=file_path)
    return None


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch, request):
    """Every test runs in a folder of its own, with a scratch HOME and store."""
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, world.environment(tmp_path), clear=True):
        if request.node.get_closest_marker("cold"):
            os.environ.update(warm.COLD)
        yield tmp_path


@pytest.fixture
def repo(scratch, monkeypatch):
    """A repository with one commit on main, and the current directory."""
    path = world.make_repo(scratch / "repo")
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def agents(scratch):
    started = world.Agents()
    yield started
    started.kill_all()
