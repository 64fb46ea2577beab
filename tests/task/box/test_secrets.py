import base64
import getpass
import itertools
import json
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import support.boxes
from pcc_task.box import credentials
from pcc_task.masking import Lines, Secrets
from pcc_task.state.spec import Access, Spec
from support import world
from task import driving
from task.driving import GATE

# Made here, so that it is in no file and on no command line unless pcc puts it there.
MARKER = f"marker-{os.urandom(12).hex()}"


def new_key(path, *flags):
    world.run(world.needs("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", path, *flags)
    return path


@pytest.fixture
def sshd(scratch):
    """A real sshd on loopback that serves one private repository to one key. Gives its URL."""
    program = world.needs("/usr/sbin/sshd")
    private = world.make_repo(scratch / "private", {"lib.txt": "private code\n"})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": new_key(scratch / "host-key"),
        "AuthorizedKeysFile": f"{new_key(scratch / 'key')}.pub",
        "AuthenticationMethods": "publickey",
        "ForceCommand": f"git upload-pack {private}",
        "DisableForwarding": "yes",
        "StrictModes": "no",
        "PidFile": "none",
    }
    argv = [program, "-D", "-e", "-f", "/dev/null", *(f"-o{k}={v}" for k, v in options.items())]
    if os.getuid() == 0:  # Then it wants /run/sshd.
        own_run = ("--dev-bind", "/", "/", "--tmpfs", "/run", "--dir", "/run/sshd")
        argv = ["bwrap", "--die-with-parent", *own_run, *argv]
    with subprocess.Popen(argv, stderr=subprocess.PIPE) as server:
        assert b"listening" in server.stderr.readline()
        yield f"ssh://{getpass.getuser()}@127.0.0.1:{port}/private"
        server.terminate()


def places_with(secret, folder):
    found = [p for p in folder.rglob("*") if p.is_file() and secret.encode() in p.read_bytes()]
    objects = ("git", "-C", folder / "repo", "cat-file", "--batch-all-objects", "--batch")
    in_git = secret.encode() in subprocess.run(objects, capture_output=True, check=True).stdout
    return [str(path.relative_to(folder)) for path in found] + ["git"] * in_git


def command_lines():
    return " ".join(" ".join(p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


@pytest.mark.parametrize("isolation", ["bubblewrap", "srt"])
def test_a_private_clone_works_and_no_secret_is_left_anywhere(
    boxes, repo, scratch, sshd, isolation
):
    os.environ.update(support.boxes.native(isolation, scratch))
    agent = f"""
        set -e
        git clone -q {sshd} vendor
        ls -l "$HOME/.pcc-task/ssh-key" "$HOME/.pcc-task/environment" | cut -c1-10 > modes.txt
        test -z "$NOT_ASKED_FOR"
        {GATE}
        cat "$HOME/.pcc-task/ssh-key"
        printf %s "$TOKEN" | base64
        printf 'split %s' "$(echo "$TOKEN" | cut -c1-9)"; sleep 1; echo "$TOKEN" | cut -c10-
    """
    env = {"TOKEN": MARKER, "NOT_ASKED_FOR": "x"}
    flags = ("--secret", "TOKEN", "--ssh-key", scratch / "key", "--allow-host", sshd, "--detach")
    driving.run(agent, *flags, prompt="x", env=env)
    running = driving.until_waiting("x")
    assert MARKER not in command_lines()
    driving.crash()
    driving.open_gate(running)

    # This shell has no TOKEN, and must mask it all the same.
    done = world.run("pcc-task", "wait", "x")
    (task,) = world.checked_records(done.stdout)
    assert world.git(repo, "show", "x:vendor/lib.txt") == "private code"
    assert world.git(repo, "show", "x:modes.txt").split() == ["-rw-------"] * 2
    assert task["summary"] == "split ***"
    key_line = (scratch / "key").read_text().splitlines()[3]
    assert places_with(key_line, scratch) == ["key"]
    for form in (MARKER, base64.b64encode(MARKER.encode()).decode()[:-4]):
        assert places_with(form, scratch) == []
        assert form not in done.stdout + done.stderr + command_lines()


def test_a_result_with_a_secret_is_kept_but_not_committed(boxes, repo, scratch):
    agent = """
        echo "$TOKEN" > early.txt; git add -A; git commit -qm Oops; git rm -q early.txt
        echo fine > fine.txt; echo "token = $TOKEN" > config.txt
    """
    task, said = driving.run(
        agent, "--secret", "TOKEN", prompt="x", env={"TOKEN": MARKER}, status=1
    )

    assert (task["status"], task["commit"]) == ("failed", None)
    assert "TOKEN in config.txt, TOKEN in early.txt" in said
    assert f"The files are in {task['path']}" in said
    assert Path(task["path"], "fine.txt").read_text() == "fine\n"
    assert places_with(MARKER, scratch) == ["repo-worktrees/x/config.txt"]
    assert driving.hold("x")


def test_npm_and_git_in_the_box_use_their_tokens(boxes, repo):
    world.needs("npm")
    tokens = []

    class Registry(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"username": "ann"}).encode())

    with HTTPServer(("127.0.0.1", 0), Registry) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        place = f"//127.0.0.1:{server.server_port}/"
        npmrc = f"registry=http:{place}\n{place}:_authToken={MARKER}\n"
        world.write(os.environ["HOME"], {".npmrc": npmrc})
        agent = """
            npm whoami --no-update-notifier
            printf 'protocol=https\\nhost=github.com\\n' | git credential fill
        """
        env = {"GITHUB_TOKEN": "github-dummy"}
        _, said = driving.run(agent, "--npm-token", "--github-token", env=env)
        server.shutdown()

    assert tokens == [f"Bearer {MARKER}"]
    assert "  ann\n" in said
    assert "password=***" in said


@pytest.mark.parametrize(
    ("flags", "suffix", "cause"),
    [
        (("-N", "open sesame"), "", "has a passphrase"),
        (("-N", "open sesame", "-t", "ecdsa", "-m", "PEM"), "", "has a passphrase"),
        ((), ".pub", "is not a private key"),
    ],
)
def test_a_key_that_cannot_work_is_refused_at_once(repo, scratch, flags, suffix, cause):
    key = f"{new_key(scratch / 'key', *flags)}{suffix}"

    assert cause in world.run("pcc-task", "run", "--dry-run", "--ssh-key", key, status=2).stderr
    assert not driving.rows()


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 140)))
def test_a_secret_is_masked_wherever_the_stream_is_cut(cuts):
    values = {"abcabcX": "a", "abcabcX-longer": "b", 'two\nlines "é"': "c"}
    basic = base64.b64encode(b"user:abcabcX-longer")
    stream = b'abcabcabcX abcabcX-longer %s two\nlines "\xc3\xa9"\n%s\nabcab' % (
        json.dumps('two\nlines "é"').encode(),
        basic,
    )
    lines, ends = Lines(Secrets(values)), [0, *sorted(cuts), len(stream)]
    chunks = (stream[start:end] for start, end in itertools.pairwise(ends))

    assert [line for chunk in chunks for line in lines.feed(chunk)] + list(lines.finish()) == [
        'abc*** *** "***" ***',
        "dXNlcjp***g==",
        "abcab",
    ]


def test_a_password_in_the_base_url_is_a_secret():
    url = "https://ann:p%40ss-marker@proxy.example/v1"
    os.environ.update(ANTHROPIC_API_KEY="dummy-key", ANTHROPIC_BASE_URL=url)
    grant = credentials.gather(Spec("", "claude", 60, ".", Access("Ann", "ann@example.com")))

    masked = Secrets(grant.secrets).mask(f"{url} p@ss-marker")
    assert masked == "https://ann:***@proxy.example/v1 ***"
