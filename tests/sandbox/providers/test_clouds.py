"""What the clouds do beyond the contract: faults, limits and keys."""

import os
import random
import subprocess
from subprocess import PIPE

import pytest

from pcc_sandbox import retries
from support import boxes, cloudflare_bridge
from support.standins import LOST_REPLY

CREATE = {"e2b": "/sandboxes", "daytona": "/sandboxes", "cloudflare": "/exec"}


@pytest.fixture
def cloud(kind, scratch):
    os.environ["SANDBOX_PROVIDER"] = kind
    with boxes.service(kind, scratch) as running:
        os.environ.update(running.environment())
        yield running


def test_pauses_grow_heed_the_service_and_come_to_an_end(monkeypatch):
    pauses = []
    monkeypatch.setattr(retries.time, "sleep", pauses.append)
    monkeypatch.setattr(retries.random, "uniform", min)

    def fail(*hints):
        left = iter(hints)

        def call():
            raise retries.TransientError("busy", next(left, None))

        with pytest.raises(retries.TransientError):
            retries.retried(call)()

    fail(None, "7", "soon")
    assert pauses == [0.25, 7, 1, 2, 4]
    fail("3600")
    assert len(pauses) == 5


@pytest.mark.parametrize("kind", CREATE)
def test_a_create_that_is_limited_and_then_loses_its_reply_leaves_one_box(cloud, kind, tool):
    cloud.faults += [("POST", CREATE[kind], fault) for fault in (429, 503, LOST_REPLY)]
    box = tool.create()
    assert not cloud.faults
    assert len(cloud.sandboxes) == 1
    cloud.faults += [("DELETE", "", 500)]
    tool.ask("kill", box["id"])
    assert not cloud.faults and not cloud.sandboxes


@pytest.mark.parametrize(
    ("kind", "key"), [("daytona", "DAYTONA_API_KEY"), ("cloudflare", "CLOUDFLARE_SANDBOX_API_KEY")]
)
def test_a_wrong_or_missing_key_is_named_and_ends_no_box(cloud, key, tool):
    assert f"refuses {key}" in tool.refusal("create", env={key: "wrong"}, status=3)
    box = tool.create()
    assert f"{key} is not set" in tool.refusal("kill", box["id"], env={key: ""}, status=3)
    assert [listed["state"] for listed in tool.ask("list", env={key: "wrong"})] == ["running"]


@pytest.mark.parametrize(
    ("kind", "input_call"), [("daytona", ("POST", "/stdin")), ("cloudflare", ("PUT", ".5"))]
)
def test_input_that_did_not_arrive_is_never_taken_for_all_of_it(cloud, input_call, tool):
    box = tool.create()
    cloud.faults += [(*input_call, 413)]
    said = tool.refusal("exec", box["id"], "--", "cat", stdin=b"12345", status=125)
    assert "lost touch" in said


@pytest.mark.parametrize("kind", ["daytona"])
def test_daytona_gets_the_lifetime_the_gpu_and_the_closed_network(cloud, tool):
    assert "daytona.image" in tool.refusal("create", "--gpu", status=3)
    image = {"PCC_DAYTONA_IMAGE": "custom"}
    box = tool.create("--gpu", "--no-network", "--duration", "3h", env=image)
    [sandbox] = cloud.sandboxes.values()
    assert sandbox.gpu and sandbox.asked["network_policy"]["block_all"]
    assert sandbox.policy["on_timeout"] == "delete"
    assert sandbox.policy["timeout_seconds"] == pytest.approx(3 * 3600, abs=60)
    assert tool.show(box)["metrics"]["memory_bytes"] > 0
    cloud.cut_streams = 2
    assert tool.sh(box, "seq 20000") == b"".join(b"%d\n" % n for n in range(1, 20001))
    assert not cloud.cut_streams


@pytest.mark.parametrize("kind", ["cloudflare"])
@pytest.mark.heavy
def test_cloudflare_takes_more_than_its_largest_file_and_notices_a_lost_container(cloud, tool):
    assert "cannot close" in tool.refusal("create", "--no-network", status=3)
    box = tool.create()
    data = random.Random(1).randbytes(cloudflare_bridge.LARGEST_FILE + 1)
    cloud.faults += [("PUT", "", 502), ("PUT", "", LOST_REPLY)]
    tool.sh(box, "cat >big", stdin=data)
    [(name, container)] = cloud.sandboxes.items()
    with open(f"{container.place.handle['folder']}{box['workdir']}/big", "rb") as file:
        assert file.read() == data
    cloud.kill(name)
    assert tool.show(box)["state"] == "expired"
    assert not cloud.sandboxes


@pytest.mark.parametrize("kind", ["e2b", "cloudflare"])
def test_a_cloud_that_is_full_is_waited_for(cloud, tool, monkeypatch):
    cloud.limit = 1
    monkeypatch.setattr(cloudflare_bridge, "INSTANCES", 1)
    first = tool.create()
    with subprocess.Popen(["pcc-sandbox", "create"], stdout=PIPE, stderr=PIPE, text=True) as second:
        assert any("for room" in line for line in second.stderr)
        tool.ask("kill", first["id"])
        assert second.wait() == 0
    assert [box["id"] != first["id"] for box in tool.ask("list")] == [True]
