"""The wrapper is invisible: on a real terminal, under a real shell with job control."""

import os
import select
import signal
import subprocess
import sys

import pytest

from support import world

AGENT = """\
import os, select, signal, sys
heard = []
signal.signal(signal.SIGINT, lambda *_: heard.append(1) or os.write(1, b"interrupted\\n"))
print("ready", all(map(os.isatty, range(3))), flush=True)
def next_line():
    # Python would not run the handler of a signal that came just before a read that blocks.
    while not select.select([0], [], [], 0.05)[0]:
        pass
    return os.read(0, 100).decode()
for line in iter(next_line, ""):
    if line == "suspend\\n":
        os.kill(os.getpid(), signal.SIGSTOP)
    print("got", line.strip(), "after", len(heard), flush=True)
sys.exit(5)
"""
LOGIN = "import os; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '--noediting', '-i'])"


@pytest.fixture
def type_(repo):
    """Type into a shell, and wait until the screen shows something."""
    (repo.parent / "agent.py").write_text(AGENT)
    ours, theirs = os.openpty()
    # Ctrl-C would otherwise throw away output that has not been read yet.
    subprocess.run(["stty", "noflsh"], stdin=theirs, check=True)
    shell = subprocess.Popen([sys.executable, "-c", LOGIN], stdin=theirs)

    def type_(keys, expected):
        os.write(ours, keys.encode())
        screen = b""
        while expected.encode() not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)

    yield type_
    os.close(ours)
    os.close(theirs)
    shell.wait()


def test_ctrl_c_ctrl_z_and_fg_reach_the_agent_once(type_):
    type_("pcc-session run --worktree -- python $PWD/../agent.py\n", "ready True")
    type_("\x03", "interrupted")
    type_("one\n", "got one after 1")
    type_("\x1a", "Stopped")
    type_("fg\ntwo\n", "got two after 1")
    type_("suspend\n", "Stopped")
    type_("fg\n", "got suspend after 1")
    type_("\x04echo status $?\n", "status 5")


def test_an_agent_that_dies_of_ctrl_c_ends_the_shell_s_loop(type_):
    type_("while :; do pcc-session run -- sh -c 'echo re\"\"ady; exec sleep 600'; done\n", "ready")
    type_("\x03", "bash-")
    type_("echo status $?\n", "status 130")


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT", "USR1"])
def test_a_signal_to_the_wrapper_goes_to_the_agent(repo, name):
    number = signal.Signals[f"SIG{name}"]
    agent = (
        f"import os, signal; signal.signal({number:d}, lambda *_: os._exit(42)); print(); input()"
    )
    argv = ["pcc-session", "run", "--", "python", "-uc", agent]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as wrapper:
        wrapper.stdout.readline()
        wrapper.send_signal(number)
        assert wrapper.wait() == 42


def test_the_agent_inherits_what_a_direct_launch_would(repo):
    if sys.platform != "linux":
        pytest.skip("needs /proc")
    probe = "grep -E '^Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; env | sort | grep -v PCC_"
    wrapped = world.run("sh", "-c", f'exec 7</dev/null; pcc-session run -- sh -c "{probe}"').stdout
    direct = world.run("sh", "-c", f'exec 7</dev/null; sh -c "{probe}"').stdout
    assert [line for line in wrapped.split("\n") if "SESSION_ID" not in line] == direct.split("\n")
