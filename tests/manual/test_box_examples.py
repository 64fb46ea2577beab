"""Each test runs the examples of the page that has its name. These need boxes."""

import getpass
import json
import os
import re

import pytest

from front.terminal import Terminal
from manual.examples import parked
from support import boxes, nomad, real_agents, remote, sshd, world
from support.world import commit, eventually, records, write

pytestmark = pytest.mark.heavy


def night_plan():
    manual = (world.ROOT / "docs/night.md").read_text()
    return {"tonight.md": re.search(r"(?s)```markdown\n(.*?)```", manual)[1]}


def work_on_main(repo):
    return len(list(repo.glob("work-*")))


def add_npm_project(repo):
    world.needs("npm")
    manifest = {"name": "shop", "scripts": {"test": "make test"}}
    lock = {"name": "shop", "lockfileVersion": 3, "packages": {"": {"name": "shop"}}}
    commit(repo, {"package.json": json.dumps(manifest), "package-lock.json": json.dumps(lock)})


def test_tasks(page, repo, claude, native):
    add_npm_project(repo)
    assert "+made" in page.run("pcc land")
    assert work_on_main(repo) == 1
    assert page.records("wait")[-1]["status"] == "succeeded"
    assert "daily" in page.run("--csv")
    box, *_, task = page.records()
    assert (task["status"], task["box"]) == ("succeeded", box["id"])


def test_night(page, repo, claude, native):
    write(repo, night_plan())
    assert len(page.records("--estimate")[0]["order"]) == 3
    page.run("--detach")
    world.run("pcc", "task", "wait", "--all")
    assert page.records("retry")[0]["landed"] == 4
    page.run("| pcc land -")
    assert work_on_main(repo) == 6

    [task] = records("pcc", "run", "--prompt", "Add the login", "--name", "auth")
    commit(task["path"], {"broken": ""})
    # The first command of the pipe exits with 1, as the landing failed.
    assert page.records("pcc land -", status=1)[0]["status"] == "landed"
    assert "deleted file" in world.run("sh", "-c", page.run()).stdout


def test_cluster(page, repo):
    write(repo, night_plan())
    # The cluster's hosts cannot reach a model on this one's loopback.
    page.swap = {"--land": "--land --command 'echo made > work-$(cksum | cut -c1-8)'"}
    with nomad.cluster() as cluster, boxes.using(cluster.environment()):
        page.run()
    assert work_on_main(repo) == 4


def test_testing(page, repo, native):
    project = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
    files = {"pyproject.toml": project, "test_shop.py": "def test_it(): ...\n"}
    commit(repo, files | {".gitignore": ".venv\n__pycache__\n"})
    os.environ.update(UV_OFFLINE="1", UV_PYTHON=str(world.COMMANDS / "python"))
    world.run("uv", "lock")
    add_npm_project(repo)
    del os.environ["PCC_LAND_TEST"]
    parked(repo, "auth", {"auth.py": "\n"})
    assert page.records("--all")[-1]["status"] == "landed"
    parked(repo, "docs", {"docs.py": "\n"})
    assert page.records("--box")[-1]["box"] == "native"
    parked(repo, "search", {"src/app.py": "def slug(): ...\nLIMIT = 1\n"})
    commit(repo, {"src/app.py": "LIMIT = 1\ndef slug(): pass\n"})
    assert "slug is defined twice" in page.records(status=1)[0]["reason"]


def test_boxes(page, native):
    assert "test ! -e broken" in page.run("kill")
    assert '"text":"building"' in page.run("logs")
    assert page.records()[-1]["name"] == "node-20-typescript"


def test_providers(page, scratch):
    page.swap = {"me@": f"{getpass.getuser()}@"}
    boxes.needs_bubblewrap()
    with sshd.machine(scratch / "ssh") as variables:
        del variables["PCC_SSH_HOST"]
        with boxes.using(variables):
            assert page.records()[-1]["provider"] == "ssh"


def test_sync(page, repo, scratch):
    with sshd.machine(scratch / "ssh"):
        far = scratch / "ssh/home/app"
        page.swap = {
            "ssh build-host": f"ssh -F {scratch}/ssh/ssh_config build-host",
            " app": f" {far}",
        }
        page.run("push")
        write(far, {"reports/result": "green\n"})
        page.run()
    assert (repo / "reports/result").read_text() == "green\n"
    assert (scratch / "backup/src/app.py").read_text() == (far / "src/app.py").read_text()


def test_reviews(page, repo, native):
    write(
        repo,
        {"src/login.css": "\n" * 20, "phone.png": (world.ROOT / "docs/board.png").read_bytes()},
    )
    with page.running("wait") as agent:
        [review] = eventually(lambda: records("pcc", "review", "list"))
        page.run("submit", env={"id": review["id"]})
        assert "The button is off screen" in agent.communicate()[0]

    boxes.create("--name", "web")
    boxes.sh("web", "mkdir repo")
    with page.running("takeover") as agent:
        eventually(lambda: boxes.ask("takeovers"))
        assert page.records("takeovers")[0]["reason"] == "Sign in to staging"
        with Terminal("bash", "-c", page.take("shell")) as person:
            person.type("pwd\n")
            person.expect("/work/repo")
            page.run()
        assert "Signed in as test" in agent.communicate()[0]


def test_supervisor(page, repo, scratch):
    ask = real_agents.Claude.shell("pcc-review request --what Look")
    with real_agents.Claude(scratch, ask) as claude, remote.Server() as server:
        os.environ.update(claude.model.environment(), PCC_BRIDGE_KEY=remote.add_key("ada"))
        page.swap = {"https://boxes.example.com/mcp": server.url}
        try:
            page.run("send")
            eventually(lambda: "Now add logout" in claude.model.heard)
            assert page.records("stop")[0]["state"] == "stopped"
            page.run()
            eventually(lambda: "Run the app in a box" in claude.model.heard)
        finally:
            for supervisor in records("pcc", "task", "status"):
                world.run("pcc", "task", "stop", supervisor["name"])


def test_remote(page, claude):
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=a")
    world.run(
        world.needs("openssl"), "req", "-x509", *key, "-keyout", "key.pem", "-out", "chain.pem"
    )
    assert page.records("keys add")[0]["name"] == "ada"
    page.swap = {"--host 0.0.0.0": "--port 0"}  # A test listens on loopback alone.
    with page.running("serve") as server:
        assert json.loads(server.stdout.readline())["url"] == "https://boxes.example.com:4748/mcp"
    assert "Added" in page.run()
