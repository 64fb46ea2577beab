"""A person in a real box."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios

import pytest

from support import world


def sandbox(*arguments, **options):
    return world.records("pcc-sandbox", *arguments, **options)


@pytest.fixture
def begin(repo):
    """Starts a verb beside the test. There is a box named web."""
    world.needs("bwrap")
    as_in_the_background = (
        "sh",
        "-c",
        'trap "" INT QUIT; exec "$@"',
        "sh",
        "pcc-sandbox",
        "create",
    )
    world.run(
        *as_in_the_background, "--provider=native", "--no-network", "--name=web", "--timeout=10m"
    )
    started = []

    def start(*arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(["pcc-sandbox", *arguments], **pipes | options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
    sandbox("kill", "web")


def outcome(process):
    (record,) = world.checked_records(process.communicate(timeout=60)[0].decode())
    return process.returncode, record["state"], record["note"]


def test_the_agents_commands_wait_until_the_box_is_handed_back(begin):
    (before,) = sandbox("list")
    takeover = begin("takeover", "web", "--reason", "Sign in")
    assert b"pcc sandbox shell web" in takeover.stderr.readline()
    assert [(t["name"], t["reason"]) for t in sandbox("takeovers")] == [("web", "Sign in")]
    assert sandbox("list")[0]["expires_at"] > before["expires_at"]
    assert "Sign in" in world.records("pcc-session", "events", "--kind", "takeover")[0]["text"]

    command = begin("exec", "web", "--", "cat", "token")
    assert b"a person has web" in command.stderr.readline()
    left = world.run("pcc-sandbox", "shell", "web", stdin="echo secret >token; exit 7", status=7)
    assert "still waiting" in left.stderr
    world.run("pcc-sandbox", "exec", "--no-wait", "--no-log", "web", "--", "test", "-f", "token")
    assert command.poll() is None

    sandbox("handback", "web", "--note", "Signed in \udce9")
    assert outcome(takeover) == (0, "handed_back", "Signed in \ufffd")
    assert command.communicate(timeout=60)[0] == b"secret\n"
    assert [step["command"] for step in sandbox("show", "web")[0]["steps"]] == ["cat token"]
    assert "nobody" in world.run("pcc-sandbox", "handback", "web", status=1).stderr


def test_a_takeover_ends_with_its_time_its_process_or_its_box(begin):
    assert (
        "30 minutes"
        in world.run("pcc-sandbox", "takeover", "web", "--timeout=31m", status=2).stderr
    )
    assert outcome(begin("takeover", "web", "--timeout=0.2", "--reason=\udce9")) == (
        1,
        "timeout",
        None,
    )
    killed = begin("takeover", "web")
    killed.stderr.readline()
    killed.kill()
    world.run("pcc-sandbox", "exec", "web", "--", "true")
    last = begin("takeover", "web")
    last.stderr.readline()
    sandbox("kill", "web")
    assert outcome(last) == (1, "box_ended", None)


def test_the_shell_is_a_terminal_with_a_size_and_a_ctrl_c(begin):
    ours, theirs = pty.openpty()
    before, screen = termios.tcgetattr(theirs), bytearray()

    def resize(rows, columns):
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def shows(text, keys=b""):
        os.write(ours, keys)
        while select.select([ours], [], [], 0 if text in screen else 0.3)[0]:
            screen.extend(os.read(ours, 4096))
        return text in screen

    resize(31, 97)
    shell = begin("shell", "web", stdin=theirs, stdout=theirs, stderr=theirs)
    world.eventually(lambda: shows(b"31 97", b"stty size\n"))
    assert [t["asked_by"] for t in sandbox("takeovers")] == ["person"]
    # Not at a prompt: before each, readline reads the size and sets it again, undoing a change.
    watch = b'until [ "$(stty size)" = "40 120" ]; do sleep 0.1; done; echo wide-$((1+1))'
    os.write(ours, b"echo watch-$((1+1)); " + watch + b"\n")
    world.eventually(lambda: shows(b"watch-2"))
    for columns in range(100, 121):
        resize(40, columns)
        shell.send_signal(signal.SIGWINCH)
    world.eventually(lambda: shows(b"wide-2"))
    # It shows itself that it runs: a shell that is about to exec would swallow the signal.
    os.write(ours, b"tr a-z A-Z\n")
    world.eventually(lambda: shows(b"ASLEEP", b"asleep\n"))
    os.write(ours, b"\x03")
    world.eventually(lambda: shows(b"awake-2", b"echo awake-$((1+1))\n"))
    world.eventually(lambda: shows(b"pipe-141", b"yes | true; echo pipe-${PIPESTATUS[0]}\n"))
    os.write(ours, b"exit 5\n")
    world.eventually(lambda: shows(b"") and shell.poll() is not None)
    assert (shell.returncode, termios.tcgetattr(theirs)) == (5, before)
    assert sandbox("takeovers") == []
