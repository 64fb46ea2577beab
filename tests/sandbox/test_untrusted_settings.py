"""An untrusted project file can restrict where its code goes, and can do nothing else."""

import json
import os

import pytest

from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.vcs import repos
from pcc_sandbox import choice, settings
from support import world


def config(repo, project, user=None):
    os.environ["E2B_API_KEY"] = "key"
    world.write(repo, {".parallel-cc.json": json.dumps(project)})
    world.write(os.environ["HOME"], {".config/pcc/config.json": json.dumps(user or {})})
    return Config(repos.require(str(repo)).repo)


@pytest.mark.parametrize(
    ("project", "user", "names"),
    [
        ({}, {}, ["e2b"]),
        ({"providers": {"never": ["e2b"]}}, {}, ["native", "docker"]),
        ({"providers.never": ["e2b"]}, {"providers.never": ["native"]}, ["docker"]),
        ({"defaultProvider": "native"}, {}, ["native"]),
        ({"providers.primary": "docker"}, {"providers.fallback": ["e2b"]}, ["docker"]),
        ({"defaultProvider": "daytona"}, {}, ["e2b"]),
        (
            {"providers.fallback": ["ssh", "docker"]},
            {"providers.fallback": ["docker"]},
            ["e2b", "docker"],
        ),
    ],
)
def test_which_providers_remain(repo, project, user, names):
    assert choice.choose(config(repo, project, user), choice.Needs()).names == names


def test_it_neither_replaces_the_users_provider_nor_lets_that_upload_it(repo):
    both = config(repo, {"defaultProvider": "native"}, {"defaultProvider": "e2b"})
    with pytest.raises(PccError, match="names a local provider"):
        choice.choose(both, choice.Needs())
    assert choice.choose(both, choice.Needs(provider="e2b")).names == ["e2b"]


def test_it_can_close_hosts_and_registries_but_open_none(repo):
    found = config(repo, {"sandbox": {"allowHosts": ["github.com", "a.test"], "registries": False}})
    assert found.get(settings.ALLOW_HOSTS) == ["github.com"]
    assert found.get(settings.REGISTRIES) is False
