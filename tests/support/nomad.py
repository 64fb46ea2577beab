"""A real Nomad server and its clients, each on a host of its own: a set of namespaces.

The hosts are joined by a bridge on the server's, and have no route anywhere else. The API is
reached through a Unix socket.
"""

import json
import os
import re
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest import mock

import psutil

from pcc_common.errors import PccError
from pcc_sandbox.nomad import api
from support import world

SETTINGS = world.ROOT / "docs/examples/cluster/agent.hcl"
# Given cgroups, an agent that is root would make its own among the machine's.
_HOST = """
    ! mountpoint -q /sys/fs/cgroup || umount --lazy --no-mtab /sys/fs/cgroup || exit
    ip link set lo up && echo up && exec catatonit -P
"""


def program():
    own = world.ROOT / ".venv/conda/bin/nomad"
    return str(own) if own.exists() else world.needs("nomad")


class Host:
    """It has its own network, mounts and processes, and ends with all that runs on it."""

    def __init__(self, folder):
        for needed in ("unshare", "nsenter", "ip", "catatonit", "socat", "bwrap"):
            world.needs(needed)
        if os.geteuid():
            world.missing("root, to make network namespaces")
        self.folder = folder
        (folder / "home").mkdir(parents=True)
        apart = [
            "unshare",
            "--net",
            "--pid",
            "--mount-proc",
            "--propagation=private",
            "--kill-child",
        ]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self._outside = subprocess.Popen([*apart, "sh", "-c", _HOST], **options)
        if (said := self._outside.stdout.readline()) != "up\n":
            world.missing(f"namespaces: {said}")
        [self._init] = psutil.Process(self._outside.pid).children()
        self.pid, self._started = self._init.pid, []

    def argv(self, *words):
        return ["nsenter", f"--target={self.pid}", "--net", "--mount", "--pid", *map(str, words)]

    def start(self, *words):
        home = {"HOME": self.folder / "home", "PCC_HOME": self.folder / "pcc"}
        with open(self.folder / "log", "a") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            env = home | {"PATH": os.environ["PATH"]}
            self._started.append(subprocess.Popen(self.argv(*words), env=env, **options))

    def sh(self, script):
        world.run(*self.argv("sh", "-ec", script))

    def show_api(self):
        """The address at which this host's port 4646 can be reached from outside."""
        path = self.folder / "api"
        self.start("socat", f"UNIX-LISTEN:{path},fork,backlog=256", "TCP:127.0.0.1:4646,nodelay")
        return f"unix://{path}"

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self._init.kill()
        for process in (*self._started, self._outside):
            process.wait()
        self._outside.stdout.close()


@contextmanager
def hosts():
    """Yields a function that makes a host."""
    # Not under pytest's folder, which is closed to others and too long for a socket's name.
    top = Path(tempfile.mkdtemp(prefix="pcc-nomad-", dir="/tmp"))
    top.chmod(0o755)
    with ExitStack() as ending:
        ending.callback(shutil.rmtree, top, ignore_errors=True)

        def make(name):
            host = Host(top / name)
            ending.callback(host.kill)
            return host

        yield make


class Cluster:
    def __init__(self, make_host, clients, slots, heartbeat):
        self._nomad = program()
        server = make_host("server")
        # Unless it is given one, a bridge takes a port's address, and changes it when that goes.
        server.sh("ip link add hub address 02:00:00:00:00:01 type bridge")
        server.sh("ip addr add 10.77.0.1/24 dev hub; ip link set hub up")
        beats = {"min_heartbeat_ttl": "1s", "heartbeat_grace": f"{heartbeat}s"}
        self._agent(server, 1, server={"enabled": True, "bootstrap_expect": 1} | beats)
        self.address, self.token, self.clients = server.show_api(), "", {}
        self.token = self._once_up("POST", "acl/bootstrap")["SecretID"]
        self.ask("POST", "acl/policy/pcc", {"Name": "pcc", "Rules": _documented_policy()})
        user = self.ask("POST", "acl/token", {"Type": "client", "Policies": ["pcc"]})
        self.users_token = user["SecretID"]
        for number in range(2, 2 + clients):
            host = self.clients[f"host{number}"] = make_host(f"host{number}")
            wire = f"w{number}"
            # A pid means nothing inside the server's namespace, so only its network is entered.
            ends = f"ip link add {wire} type veth peer name eth0 netns {host.pid}"
            plug = f"{ends}; ip link set {wire} master hub up"
            world.run("nsenter", f"--target={server.pid}", "--net", "sh", "-ec", plug)
            host.sh(f"ip addr add 10.77.0.{number}/24 dev eth0; ip link set eth0 up")
            room = {"cpu_total_compute": 500 * slots, "memory_total_mb": 2048 * slots}
            joining = {"enabled": True, "servers": ["10.77.0.1"], "network_interface": "eth0"}
            self._agent(host, number, client=joining | room)
        world.eventually(lambda: sum(map(_is_ready, self.ask("GET", "nodes"))) == clients, 180)

    def _agent(self, host, number, **role):
        settings = {
            "name": f"host{number}",
            "data_dir": str(host.folder / "data"),
            "advertise": dict.fromkeys(("http", "rpc", "serf"), f"10.77.0.{number}"),
            **role,
        }
        world.write(host.folder, {"own.json": json.dumps(settings)})
        host.start(self._nomad, "agent", f"-config={SETTINGS}", f"-config={host.folder}/own.json")

    def _once_up(self, *request):
        def answer():
            with suppress(PccError):
                return self.ask(*request)

        return world.eventually(answer, 180)

    def environment(self):
        return {"NOMAD_ADDR": self.address, "NOMAD_TOKEN": self.users_token}

    def ask(self, *request, **query):
        with mock.patch.dict(os.environ, NOMAD_TOKEN=self.token):
            return api.Cluster({"address": self.address}).ask(*request, **query)

    def nodes_of_boxes(self):
        """{box id: node's name}, for the boxes that run."""
        running = [a for a in self.ask("GET", "allocations") if a["ClientStatus"] == "running"]
        return {a["JobID"].removeprefix("pcc-"): a["NodeName"] for a in running}


def _documented_policy():
    manual = (world.ROOT / "docs/cluster.md").read_text()
    return re.search(r'namespace "default" \{.*?\}', manual, re.DOTALL)[0]


def _is_ready(node):
    return node["Status"] == "ready" and node["Drivers"].get("raw_exec", {}).get("Healthy")


@contextmanager
def cluster(clients=1, slots=4, heartbeat=60):
    """Each client has room for SLOTS boxes, and is down after HEARTBEAT seconds of silence."""
    with hosts() as make_host:
        yield Cluster(make_host, clients, slots, heartbeat)
