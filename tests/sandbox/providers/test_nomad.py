"""A real Nomad server and two clients, each with room for one box."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from unittest import mock

import psutil
import pytest

from pcc_common.config import Config
from pcc_sandbox.nomad import jobs
from pcc_sandbox.provider import BoxRequest
from support import boxes, fleet, nomad, world

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    variables = world.environment(tmp_path_factory.mktemp("cluster"))
    with nomad.hosts() as make_host:
        with mock.patch.dict(os.environ, variables, clear=True):
            cluster = nomad.Cluster(make_host, clients=2, slots=1, heartbeat=10)
        yield cluster


@pytest.fixture
def cluster(running):
    with boxes.using(running.environment() | {"SANDBOX_PROVIDER": "nomad"}):
        yield running


def test_a_box_that_cannot_be_had_is_refused_and_leaves_no_job(cluster, tool):
    for env, words in [
        ({"NOMAD_TOKEN": ""}, "NOMAD_TOKEN"),
        ({"NOMAD_ADDR": f"unix://{os.getcwd()}/none"}, "cannot reach Nomad"),
        ({"PCC_NOMAD_COMMAND": "no-pcc"}, "no-pcc"),
        ({"PCC_NOMAD_IMAGE": "debian"}, "missing drivers"),
        ({"PCC_NOMAD_MEMORY": "9000", "PCC_NOMAD_QUEUE_TIMEOUT": "1"}, "nomad.queueTimeout"),
    ]:
        assert words in tool.refusal("create", env=env, status=3)
    assert cluster.ask("GET", "jobs") == []


def test_nomad_queues_a_box_until_there_is_room_and_its_job_has_no_secret(cluster, tool):
    first, second = tool.create(), tool.create()
    assert len(set(cluster.nodes_of_boxes().values())) == 2
    assert len(tool.ask("list", env={"NOMAD_TOKEN": ""})) == 2
    tool.detach(second, "sleep 900", "--env", "TOKEN", env={"TOKEN": "marker-secret"})
    job = json.dumps(cluster.ask("GET", f"job/pcc-{second['id']}"))
    assert "marker-secret" not in job and cluster.users_token not in job
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["pcc-sandbox", "create"], **pipes) as third:
        assert any("waiting in Nomad's queue" in line for line in third.stderr)
        tool.ask("kill", first["id"])
        assert json.loads(third.communicate()[0])["state"] == "running"


def test_registering_a_box_again_makes_no_second_one(cluster):
    job = {"Job": jobs.specification(Config(None), BoxRequest("box-twice", 600, True, []))}
    for _ in range(2):
        cluster.ask("POST", "jobs", job)
        world.eventually(cluster.nodes_of_boxes)
    assert len(cluster.ask("GET", "job/pcc-box-twice/allocations")) == 1
    cluster.ask("DELETE", "job/pcc-box-twice", purge="true")


def test_the_tasks_of_a_killed_client_fail_and_the_others_land_once(cluster, repo):
    outcome = fleet.run(cluster, repo, count=3, at_once=2, held=range(2))
    fleet.check(outcome, repo, 3)
    assert len(outcome.doomed) == 1
    assert cluster.ask("GET", "jobs") == []


def test_the_local_cluster_makes_boxes_and_stops_with_them():
    nomad.program()
    with nomad.hosts() as make_host:
        host = make_host("laptop")
        argv = host.argv("env", f"PCC_HOME={host.folder}/pcc", world.ROOT / "bin/cluster")
        with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as cluster:
            try:
                use = cluster.stdout.readline().strip()
                assert use
                script = f"{use}; pcc-sandbox create --name a; pcc-sandbox exec a -- touch kept"
                host.sh(script)
                [shell] = psutil.Process(cluster.pid).children()
                shell.send_signal(signal.SIGTERM)
                cluster.wait(120)
            finally:
                host.kill()
        folder = Path(use.removeprefix(". ")).parent
        assert list(folder.glob("data/alloc/*/box/local/*/work/kept"))
        assert not list(folder.glob("data/alloc/*/box/local/*/home"))
        shutil.rmtree(folder)


@pytest.mark.cold
def test_a_create_that_is_killed_in_the_queue_leaves_no_job_after_the_next_list(cluster, tool):
    before = cluster.ask("GET", "jobs")
    too_large = os.environ | {"PCC_NOMAD_MEMORY": "9000"}
    with subprocess.Popen(["pcc-sandbox", "create"], env=too_large) as create:
        world.eventually(lambda: len(cluster.ask("GET", "jobs")) > len(before))
        create.kill()

    assert tool.ask("list") == []
    assert len(cluster.ask("GET", "jobs")) == len(before)
