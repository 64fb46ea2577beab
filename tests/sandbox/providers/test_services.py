"""What each service does at its edges, with pcc's side called in this process."""

import os
import ssl
import struct
import subprocess
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pcc_common.caller import Caller
from pcc_sandbox import choice, providers
from pcc_sandbox.lifecycle import creation, lifetime
from pcc_sandbox.lifecycle.provisioning import Outfit
from pcc_sandbox.nomad.api import Cluster
from pcc_sandbox.provider import Unavailable
from pcc_sandbox.state import boxes
from support import boxes as services
from support import world


@pytest.fixture
def db():
    with closing(boxes.open_store(Caller())) as opened:
        yield opened


@pytest.fixture
def cloud(kind, scratch):
    with services.service(kind, scratch) as running:
        os.environ.update(running.environment())
        if kind == "daytona":
            from pcc_sandbox.providers import daytona

            daytona._client.cache_clear()
        yield running


def create(db, kind, seconds=600):
    order = creation.Order(choice.Needs(kind), None, seconds, True, [], {}, Outfit())
    return creation.create(db, Caller().config, order)


def abandoned(db, kind):
    """A box as its row stands if `create` is killed just before it writes down the place."""
    stored = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(boxes, "add", lambda _db, box: stored.append(box))
        create(db, kind)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as maker:
        box = stored[0]._replace(process=creation.processes.identify(maker.pid))
    boxes.add(db, box)
    return box


@pytest.mark.parametrize("kind", ["e2b", "daytona", "cloudflare"])
def test_a_killed_create_leaves_no_box_in_a_cloud_and_takes_no_other(cloud, kind, db):
    create(db, kind)
    others = set(cloud.sandboxes)
    box = abandoned(db, kind)
    assert len(cloud.sandboxes) == 2

    assert lifetime.refresh(db, box).state == "expired"
    assert set(cloud.sandboxes) == others


def test_a_killed_create_leaves_no_box_on_another_machine(scratch, db):
    with services.provider("ssh", scratch):
        box = abandoned(db, "ssh")
        assert os.listdir(scratch / "ssh/pcc/boxes") == [box.id]

        assert lifetime.refresh(db, box).state == "expired"
        assert os.listdir(scratch / "ssh/pcc/boxes") == []


@pytest.mark.parametrize("kind", ["daytona"])
def test_a_lifetime_that_daytona_caps_is_never_taken_for_granted(cloud, kind, db, capsys):
    cloud.longest = 900
    box = create(db, kind, 7200)
    assert "and no longer" in capsys.readouterr().err
    assert box.expires_at == pytest.approx(time.time() + 900, abs=300)

    box = lifetime.resume(db, lifetime.pause(db, box), 7200, 0)
    assert box.expires_at == pytest.approx(time.time() + 900, abs=300)
    with pytest.raises(lifetime.Refused, match="and no longer"):
        lifetime.extend(db, box, 7200)


@pytest.mark.parametrize("kind", ["e2b"])
def test_an_e2b_box_that_hung_as_it_was_paused_still_resumes(cloud, kind, db, capsys):
    box = lifetime.pause(db, create(db, kind))
    [sandbox] = cloud.sandboxes.values()
    sandbox.hung = True

    assert lifetime.resume(db, box, None, 0).state == sandbox.state == "running"
    assert "only its files" in capsys.readouterr().err


@contextmanager
def tls_server(handler, folder, name):
    """Yields its port. Its certificate, for NAME alone, is FOLDER/ca.pem."""
    folder.mkdir(parents=True, exist_ok=True)
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem")
    subject = ("-subj", "/CN=test", "-addext", f"subjectAltName={name}")
    world.run(world.needs("openssl"), "req", "-x509", *key, *subject, "-out", "ca.pem", cwd=folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    # As in Go, the end of the connection ends the input.
    context.options |= ssl.OP_IGNORE_UNEXPECTED_EOF
    context.load_cert_chain(folder / "ca.pem", folder / "key.pem")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server.server_port
        server.shutdown()


class Replies(BaseHTTPRequestHandler):
    """Of Docker's API, enough for one command, which is `cat`."""

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"ApiVersion": "1.44", "Id": "1"}')

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if not self.path.endswith("/start"):
            return self.do_GET()
        self.send_response(101)
        self.end_headers()
        given = self.rfile.read()
        return self.wfile.write(struct.pack("!BxxxI", 1, len(given)) + given)

    def log_message(self, *_):
        pass


def test_nomads_certificate_may_name_a_role_and_no_host(scratch):
    with tls_server(Replies, scratch, "DNS:server.global.nomad") as port:
        cluster = Cluster({"address": f"https://127.0.0.1:{port}"})
        os.environ["NOMAD_CACERT"] = str(scratch / "ca.pem")
        with pytest.raises(Unavailable, match="mismatch"):
            cluster.ask("GET", "jobs")
        os.environ["NOMAD_TLS_SERVER_NAME"] = "server.global.nomad"
        assert cluster.ask("GET", "jobs")["Id"] == "1"


def test_docker_context_names_the_engine_whose_output_outlasts_the_input_under_tls(scratch):
    from docker.context import config

    docker = providers.load("docker")
    os.environ.pop("DOCKER_HOST", None)
    os.environ.update(DOCKER_CONTEXT="far", DOCKER_CONFIG=str(scratch / "docker"))
    world.write(scratch, {"docker/config.json": "{}"})
    with pytest.raises(Unavailable, match="context does not exist"):
        docker.foresee(Caller().config, "box-1")

    secrets = scratch / config.get_tls_dir("far", "docker")
    with tls_server(Replies, secrets, "IP:127.0.0.1") as port:
        (secrets / "cert.pem").write_bytes((secrets / "ca.pem").read_bytes())
        endpoint = f'{{"Host": "tcp://127.0.0.1:{port}", "SkipTLSVerify": false}}'
        about = f'{{"Name": "far", "Metadata": {{}}, "Endpoints": {{"docker": {endpoint}}}}}'
        world.write(scratch, {config.get_meta_file("far"): about})
        with closing(docker.shell(docker.foresee(Caller().config, "box-1"))) as shell:
            shell.write(b"hello")
            shell.end_input()
            assert list(shell.read()) == [(1, b"hello")]


def test_a_host_that_srt_would_refuse_is_left_out_and_the_box_starts(scratch, db, capsys):
    os.environ.update(services.native("srt", scratch))
    world.write(
        os.environ["HOME"], {".config/pcc/config.json": '{"sandbox": {"registries": false}}'}
    )
    taken = ["a.example", "*.b.example:443", "[2001:db8::1]:80"]
    given = [*taken, "nexus:8081", "*.example", "c.example."]
    order = creation.Order(choice.Needs("native"), None, 60, True, given, {}, Outfit())
    box = lifetime.kill(db, creation.create(db, Caller().config, order))

    assert box.allowed_hosts[-3:] == taken
    assert capsys.readouterr().err.count("cannot reach") == 3


def test_docker_names_a_missing_credential_helper_and_an_ssh_host(scratch, tool):
    over_ssh = {"DOCKER_HOST": "ssh://nobody@127.0.0.1:1"}
    assert "ssh -L" in tool.refusal("create", "--provider", "docker", env=over_ssh, status=3)

    world.write(scratch, {"docker/config.json": '{"credsStore": "absent"}'})
    with services.provider("docker", scratch):
        env = {"DOCKER_CONFIG": str(scratch / "docker"), "DOCKER_IMAGE": "FROM scratch"}
        assert "docker-credential-absent" in tool.refusal("create", env=env, status=3)
