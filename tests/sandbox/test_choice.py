"""Which provider makes a box: primary, fallback, never and auto."""

import json
import os

import pytest

from pcc_common.config import Config
from pcc_sandbox.choice import Needs, choose
from pcc_sandbox.provider import Unavailable
from support import boxes, world


def configure(**settings):
    world.write(os.environ["HOME"], {".config/pcc/config.json": json.dumps(settings)})


def order(**needs):
    return choose(Config(None), Needs(**needs)).names


@pytest.fixture
def unset(native):
    del os.environ["SANDBOX_PROVIDER"]


def test_the_chain_is_the_primary_and_its_fallbacks_less_those_never_to_be_used():
    chain = {"primary": "native", "fallback": ["docker", "e2b", "cloudflare", "native"]}
    configure(providers=chain | {"never": ["cloudflare"]})
    assert order() == ["native", "docker", "e2b"]
    assert order(provider="docker") == ["docker"]
    os.environ.update(SANDBOX_PROVIDER="ssh", PCC_PROVIDERS_NEVER="e2b")
    assert order() == ["ssh", "docker", "native"]
    with pytest.raises(Unavailable, match=r"cloudflare is in providers\.never"):
        order(provider="cloudflare")


def test_a_key_does_not_choose_a_provider_that_is_never_to_be_used():
    os.environ["E2B_API_KEY"] = "key"
    configure(providers={"never": ["e2b"]})
    assert order() == ["native", "docker"]
    assert "e2b" not in order(provider="auto", duration=7200)


def test_auto_goes_by_what_the_work_needs():
    assert order(provider="auto", duration=120)[:2] == ["native", "docker"]
    assert order(provider="auto", duration=7200)[0] == order(duration=7200)[0] == "e2b"
    assert order(gpu=True) == order(compliance="any") == order(compliance="SOC-2") == ["daytona"]
    assert order(edge=True) == ["cloudflare"]
    configure(providers={"compliance": {"ssh": ["PCI"]}}, nomad={"image": "cuda"})
    assert order(compliance="pci") == ["ssh"]
    assert order(gpu=True) == ["nomad", "daytona"]
    for needs in ({"gpu": True, "edge": True}, {"compliance": "hipaa"}):
        with pytest.raises(Unavailable, match="no provider qualifies"):
            order(**needs)
    with pytest.raises(Unavailable, match="native has no GPU"):
        order(provider="native", gpu=True)


def test_a_fallback_is_announced_with_its_cause(unset, tool):
    configure(providers={"primary": "docker", "fallback": ["e2b", "native"]})
    done = tool.run("create")
    first, second, third = done.stderr.decode().splitlines()
    assert "falling back from docker: cannot reach Docker" in first
    assert "falling back from e2b: E2B_API_KEY is not set" in second
    assert "making a box with native" in third
    assert "cannot reach Docker" in tool.refusal("create", "--provider", "docker", status=3)


def test_a_cloud_that_refuses_the_box_is_fallen_back_from_and_keeps_nothing(unset, tool, scratch):
    with boxes.service("e2b", scratch) as cloud:
        env = cloud.environment() | {"PCC_PROVIDERS_FALLBACK": "native", "E2B_TEMPLATE": "none"}
        assert tool.create(env=env)["provider"] == "native"
        assert cloud.created and not cloud.sandboxes
    assert len(tool.ask("list", "--all")) == 1


def test_auto_explains_itself_and_uses_no_cloud_that_is_not_set_up(unset, tool):
    done = tool.run("create", "--provider", "auto", "--duration", "2h")
    assert b"auto chose native: the machine most likely to stay up for 2h" in done.stderr
    assert "DAYTONA_API_KEY is not set" in tool.refusal("create", "--gpu", status=3)
    assert "DAYTONA_API_KEY is not set" in tool.refusal("create", "--compliance", status=3)
    account = {"CLOUDFLARE_ACCOUNT_ID": "abc"}
    assert "account abc" in tool.refusal("create", "--edge", env=account, status=3)
    assert len(tool.ask("list", "--all")) == 1


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"providers": {"never": ["e2bb"]}}, "providers.never must list only native"),
        ({"providers": {"primary": "cloud"}}, "no provider 'cloud'"),
        ({"defaultProvider": "nomad", "nomad": {"address": "host:4646"}}, "must be an address"),
    ],
)
def test_a_mistyped_setting_makes_no_box(unset, tool, settings, words):
    configure(**settings)
    assert words in tool.refusal("create", status=2)


def test_a_task_passes_its_needs_on_and_never_falls_back_once_its_agent_has_run(unset, repo):
    configure(providers={"primary": "docker", "fallback": ["native", "e2b"]})
    run = ("parallel-cc", "sandbox-run", "--repo", ".", "--prompt", "Run tests", "--command")
    done = world.run(*run, "exit 1", status=1)
    assert json.loads(done.stdout)["provider"] == "native"
    assert done.stderr.count("alling back") == 1
    needs = ("--provider", "auto", "--duration", "2h", "--compliance", "hipaa", "--gpu")
    assert "DAYTONA_API_KEY" in world.run(*run, "true", *needs, status=3).stderr
    needs = ("--provider", "auto", "--duration", "2h", "--estimate")
    [estimate] = world.records(*run, "true", *needs, env={"E2B_API_KEY": "key"})
    assert estimate["provider"] == "e2b"
