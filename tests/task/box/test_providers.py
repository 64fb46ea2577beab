"""A task on the other providers."""

import io
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from support import boxes, podman, world
from task import driving

AGENT = r"""cat > heard.txt; git add -A; git commit -qm Heard; printf '\0\377' > blob"""


def check(task):
    assert world.git(".", "diff", "--name-only", "main", task["commit"]) == "blob\nheard.txt"
    assert Path(task["path"], "blob").read_bytes() == b"\0\377"


@pytest.mark.heavy
def test_a_task_makes_the_round_trip_under_srt(repo, scratch):
    with boxes.provider("srt", scratch):
        check(driving.run(AGENT)[0])


@pytest.mark.heavy
def test_a_task_makes_the_round_trip_in_a_container(repo):
    with podman.engine(programs=["git"]) as variables, boxes.using(variables):
        check(driving.run(AGENT, "--provider", "docker", "--no-network")[0])


@pytest.fixture
def registry():
    """An npm registry on loopback, whose latest Claude Code is AGENT. Gives its URL."""
    about = {"name": "@anthropic-ai/claude-code", "version": "9.0.0", "bin": {"claude": "agent"}}
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in (("package.json", json.dumps(about)), ("agent", f"#!/bin/sh\n{AGENT}")):
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(text)
            tar.addfile(entry, io.BytesIO(text.encode()))

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            versions = {"9.0.0": about | {"dist": {"tarball": f"{url}/agent.tgz"}}}
            index = {"name": about["name"], "dist-tags": {"latest": "9.0.0"}, "versions": versions}
            self.send_response(200)
            self.end_headers()
            is_tarball = self.path.endswith(".tgz")
            self.wfile.write(packed.getvalue() if is_tarball else json.dumps(index).encode())

    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield url
        server.shutdown()


@pytest.mark.skipif(bool(boxes.REAL_E2B_KEY), reason="the service cannot reach this registry")
def test_a_cloud_box_installs_its_agent_and_fits_the_task_in_its_hour(repo, scratch, registry):
    world.needs("npm")
    env = {"ANTHROPIC_API_KEY": "dummy", "ANTHROPIC_BASE_URL": registry, "NPM_TOKEN": "dummy"}
    with boxes.provider("e2b", scratch):
        done = world.run("pcc-task", "run", "--prompt", "x", "--npm-registry", registry, env=env)

    (task,) = world.checked_records(done.stdout)
    check(task)
    assert done.stderr.index("$0.10 an hour") < done.stderr.index("Sending")
    assert "which leaves time to bring the work home" in done.stderr
    row = driving.row("x")
    assert 45 * 60 < row.timeout < 55 * 60
    assert row.box_cost / row.box_seconds * 3600 == pytest.approx(0.10, abs=0.005)
