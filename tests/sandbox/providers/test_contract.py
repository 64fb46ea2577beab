"""What every provider must do. A new one adds its name to `boxes.KINDS`, and nothing here."""

import os
import random
import signal
import subprocess
import time
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from unittest import mock

import psutil
import pytest

from support import boxes, world

EVERY_BYTE = bytes(range(256))
AWKWARD = 'it\'s "quoted" $(touch x) `id` $HOME \\n\n\tsecond line é ; & *\n\n'


@pytest.fixture(scope="module", params=boxes.cases(boxes.KINDS))
def service(request, tmp_path_factory):
    """One provider and one store for the module."""
    scratch = tmp_path_factory.mktemp(request.param)
    variables = world.environment(scratch)
    with ExitStack() as running:
        with mock.patch.dict(os.environ, variables, clear=True):
            variables |= running.enter_context(boxes.environment(request.param, scratch))
        yield request.param, variables
        with mock.patch.dict(os.environ, variables, clear=True):
            boxes.kill_all()


@pytest.fixture
def kind(service, scratch):
    os.environ.update(service[1])
    return service[0]


@pytest.fixture
def create(kind, tool):
    return lambda *flags: tool.create(*flags, *["--no-network"] * (kind == "docker"))


_shared = {}


@pytest.fixture
def box(kind, create):
    if kind not in _shared:
        _shared[kind] = create("--timeout", "20m")
    return _shared[kind]


def sleeper():
    """A command that can be told from every other on this machine."""
    return f"sleep 900.{random.randrange(10**9)}"


def is_running(command):
    return any(p.info["cmdline"] == command.split() for p in psutil.process_iter(["cmdline"]))


def seconds(stamp):
    return datetime.fromisoformat(stamp).timestamp()


def test_every_byte_value_goes_in_and_comes_out_on_both_streams(tool, box):
    data = EVERY_BYTE + random.Random(1).randbytes(1_500_000) + b"\n\0"
    script = "tee copy; cat copy >&2; exit 7"
    done = tool.run("exec", "--shell", box["id"], "--", script, stdin=data, status=7)
    assert done.stdout == data
    assert done.stderr == data


def test_arguments_and_variables_arrive_unchanged(tool, box):
    command = ["sh", "-c", 'printf "%s|" "$A" "$B" "$@"', "-", AWKWARD, "", "-x", "\udcff"]
    flags = ["--env", "A", "--env", f"B={AWKWARD}"]
    done = tool.run("exec", *flags, box["id"], "--", *command, env={"A": AWKWARD})
    assert done.stdout == f"{AWKWARD}|".encode() * 3 + b"|-x|\xff|"


def test_commands_start_in_the_working_folder_with_a_home_and_none_of_our_environment(tool, box):
    script = 'mkdir -p sub; pwd; touch "$HOME/mine" && echo "$HOME"; echo "[$LEAK$E2B_API_KEY]"'
    script += '; echo "$DAYTONA_API_KEY$CLOUDFLARE_SANDBOX_API_KEY$NOMAD_TOKEN"'
    said = tool.sh(box, script, env={"LEAK": "x"}).decode().split()
    assert said == [box["workdir"], box["home"], "[]"]
    assert not box["home"].startswith(box["workdir"] + "/")
    assert tool.sh(box, "pwd", "--cwd", "sub").decode() == f"{box['workdir']}/sub\n"


def test_a_command_that_cannot_start_has_the_shells_status(tool, box):
    tool.run("exec", box["id"], "--", "no-such-program", status=127)
    tool.run("exec", box["id"], "--", "/etc/passwd", status=126)
    said = tool.refusal("exec", "--cwd", "nowhere", box["id"], "--", "true", status=125)
    assert "no folder" in said


def test_streams_flow_while_the_command_runs_and_a_signal_stops_it(tool, box):
    waits = sleeper()
    script = f'read -r word; printf "got $word"; {waits}'
    argv = ["pcc-sandbox", "exec", "--shell", box["id"], "--", script]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(b"ping\n")
        assert run.stdout.read(8) == b"got ping"
        run.send_signal(signal.SIGTERM)
        assert run.wait() == 143
    assert not is_running(waits)
    assert tool.show(box)["steps"][-1]["state"] == "stopped"


def test_exec_returns_when_its_command_does_whatever_that_left_running(tool, box):
    assert tool.sh(box, f"{sleeper()} & echo started") == b"started\n"


def test_a_timeout_stops_the_command_and_its_children(tool, box):
    child = sleeper()
    tool.sh(box, f"{child} & wait", "--timeout", "0.3", status=124)
    assert not is_running(child)
    step = tool.detach(box, sleeper(), "--timeout", "0.3")
    tool.run("attach", box["id"], step["id"], status=124)
    assert [step["state"] for step in tool.show(box)["steps"][-2:]] == ["timeout", "timeout"]


def test_a_detached_step_is_followed_from_its_start_by_any_later_process(tool, box):
    script = "cat; echo early >&2; until [ -e go ]; do sleep 0.05; done; printf late >&2; exit 9"
    step = tool.detach(box, script, "--stdin", "--note", "waits", stdin=EVERY_BYTE)
    assert (step["state"], step["note"]) == ("running", "waits")
    world.eventually(lambda: "early" in tool.lines(box, "--step", step["id"]))
    tool.sh(box, "touch go")
    for _ in range(2):
        done = tool.run("attach", box["id"], step["id"], status=9)
        assert (done.stdout, done.stderr) == (EVERY_BYTE, b"early\nlate")


def test_one_step_is_stopped_with_its_children_and_the_others_go_on(tool, box):
    stray = sleeper()
    other = tool.detach(box, sleeper())
    step = tool.detach(box, f"setsid {stray} & echo up; wait")
    world.eventually(lambda: tool.lines(box, "--step", step["id"]))
    [stopped] = tool.ask("stop", box["id"], step["id"])
    assert (stopped["state"], stopped["exit_code"]) == ("stopped", 143)
    assert not is_running(stray)
    assert tool.show(box)["steps"][other["id"] - 1]["state"] == "running"


def test_a_secret_is_in_no_command_line_log_or_record(tool, box, kind):
    secret = f"marker-{os.urandom(8).hex()}"
    options = {"env": {"TOKEN": secret}}
    assert tool.sh(box, 'echo "$TOKEN"', "--env", "TOKEN", **options) == f"{secret}\n".encode()
    waits = sleeper()
    step = tool.detach(box, f'echo "is $TOKEN"; {waits}', "--env", "TOKEN", **options)
    assert world.eventually(lambda: tool.lines(box, "--step", step["id"])) == ["is ***"]
    everyone = [process.info for process in psutil.process_iter(["cmdline", "uids"])]
    assert secret not in str(everyone)
    for file in Path(os.environ["PCC_HOME"]).rglob("*"):
        if file.is_file() and ".pcc-steps" not in file.parts:
            assert secret.encode() not in file.read_bytes(), file
    if not (kind == "e2b" and boxes.REAL_E2B_KEY):
        world.eventually(lambda: is_running(waits))
        processes = psutil.process_iter(["cmdline"])
        assert all(p.uids().real for p in processes if p.info["cmdline"] == waits.split())


def test_pause_freezes_the_processes_and_resume_lets_them_go_on(tool, box, kind):
    counter = tool.detach(box, "while echo; do sleep 0.05; done")
    paused = tool.run("pause", box["id"], status=None)
    if paused.returncode and kind in ("docker", "cloudflare"):
        assert b"cannot pause the box" in paused.stderr
        assert tool.ask("stop", box["id"], counter["id"])[0]["state"] == "stopped"
        pytest.skip("this provider has no freezer")
    assert tool.show(box)["state"] == "paused"
    assert "is paused" in tool.refusal("exec", box["id"], "--", "true", status=125)
    before = len(tool.lines(box, "--step", counter["id"]))
    assert tool.ask("resume", box["id"])[0]["state"] == "running"
    world.eventually(lambda: len(tool.lines(box, "--step", counter["id"])) > before + 1)
    tool.ask("stop", box["id"], counter["id"])


def test_extend_adds_to_the_lifetime(tool, box):
    before = seconds(tool.show(box)["expires_at"])
    assert seconds(tool.ask("extend", box["id"], "10m")[0]["expires_at"]) == before + 600


def test_kill_ends_every_process_and_keeps_the_log(tool, box, kind):
    stubborn = sleeper()
    step = tool.detach(
        box, f"trap '' TERM; setsid env -i {stubborn} & printf 'a\\nunfinished'; wait"
    )
    world.eventually(lambda: tool.lines(box, "--step", step["id"]))
    del _shared[kind]
    for _ in range(2):
        assert tool.ask("kill", box["id"])[0]["state"] == "killed"
    world.eventually(lambda: not is_running(stubborn))
    assert tool.lines(box, "--step", step["id"]) == ["a", "unfinished"]
    assert "cut off" in tool.refusal("attach", box["id"], step["id"], status=125)
    assert "was killed" in tool.refusal("exec", box["id"], "--", "true", status=125)


def test_the_provider_ends_a_box_at_its_lifetime_and_some_keep_its_files(tool, create, kind):
    waits, lifetime = sleeper(), 2
    while True:
        box = create("--timeout", lifetime)
        script = f"echo work >file; echo said; {waits}"
        tool.run("exec", "--detach", "--shell", box["id"], "--", script, status=None)
        while not is_running(waits) and time.time() < seconds(box["expires_at"]):
            time.sleep(0.05)
        if is_running(waits) or boxes.REAL_E2B_KEY:
            break
        # On a loaded machine the box may be gone before its command has begun.
        lifetime *= 3
    world.eventually(lambda: not is_running(waits))
    ended = world.eventually(lambda: (now := tool.show(box))["state"] == "expired" and now)
    assert ended["steps"][0]["state"] == "lost"
    assert bool(ended["kept_in"]) == (kind in ("bubblewrap", "srt", "docker", "ssh", "e2b"))
    if ended["kept_in"]:
        assert tool.lines(box) == ["said"]
        assert ended["kept_in"] in tool.refusal("exec", box["id"], "--", "true", status=125)
        tool.ask("resume", box["id"])
        assert tool.sh(box, "cat file") == b"work\n"
        tool.ask("kill", box["id"])
