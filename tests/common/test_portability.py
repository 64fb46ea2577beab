"""What macOS lacks stays out of the code that runs there. No Mac runs these tests, so they read."""

import os
import re
import subprocess
from types import SimpleNamespace

import psutil
import pytest

from pcc_common.system import processes
from pcc_sandbox.scripting import scripts
from support import world

# Each with an example, and the files that have it only behind a check or only for Linux.
FOREIGN = [
    (
        r"\bos\.(pidfd_open|waitid|pipe2|sched_\w+|[gs]etxattr|copy_file_range|splice|memfd_create"
        r"|eventfd|fdatasync|posix_f\w+|[gs]etres[ug]id|unshare|O_PATH|O_TMPFILE|O_NOATIME)\b"
        r"|\b(prctl|epoll|inotify|SO_PEERCRED|TCP_KEEPIDLE|F_[GS]ETPIPE_SZ|F_OFD_\w+|SIGRTMIN"
        r"|CLOCK_BOOTTIME|sigtimedwait|pidfd_send_signal)\b",
        "os.waitid(",
        ("keeper.py", "strays.py"),
    ),
    (r"\bsigwaitinfo\b", "signal.sigwaitinfo(", ("agent_process.py",)),
    (r"\.register\([\w.]+, 0\)", "poll.register(sys.stdout, 0)", ()),
    (r"/proc/", "/proc/1/stat", ("processes.py", "step.sh", "init.sh", "kill_agent.sh")),
    (r"/dev/shm", "/dev/shm/x", ("bubblewrap.py", "step.sh")),
    (r"\b(find .*-printf|stat (-L )?-c|readlink -[fem])\b", "stat -c %s f", ("remote_side.sh",)),
    (r"\bsha(1|256)sum\b|\bmd5sum\b", "sha256sum f", ("remote_side.sh",)),
    (
        r"\b(sed -\w*[irz]|grep -\w*P|date (-d|--|\+\S*%N)|xargs -\w*[da]|du -\w*b|base64 -w"
        r"|cp -\w*[Ttu]|mv -\w*[Ttu]|ln -\w*[Tr]|head -[nc] ?-\d|head -z|cut -z|mktemp --)\b"
        r"|\b(cp|mv|rm|ln|du|sed|head|tail|sort|stat|chmod|mkdir|touch|xargs) --[a-z]{3}"
        r"|\btar .*--(transform|sort|warning|wildcards|ignore-failed-read)",
        "sed -i s/a/b/ f",
        (),
    ),
    (r"(^\s*|[|;&] |\$\()(timeout \d|flock -|tac\b|nproc\b|stdbuf )", "a | tac", ()),
    (
        r"\b(mapfile|readarray|coproc|globstar|wait -n|(declare|local) -\w*[Agn])\b"
        r"|\$\{\w+(,,?|\^\^?|@[QEPAa])\}|&>>|\[\[ -v ",
        "${name,,}",
        (),
    ),
]


@pytest.fixture(scope="module")
def shipped():
    found = [
        p
        for top in ("bin", "hooks", "shell", "docs/examples/demo")
        for p in (world.ROOT / top).rglob("*")
    ]
    for package in (world.ROOT / "packages").glob("pcc_*"):
        found += [path for path in package.rglob("*") if path.suffix in (".py", ".sh", ".toml")]
    return {path: path.read_text() for path in found if path.is_file()}


@pytest.mark.parametrize(("pattern", "example", "guarded"), FOREIGN, ids=[f[1] for f in FOREIGN])
def test_nothing_needs_linux_gnu_or_a_newer_bash(shipped, pattern, example, guarded):
    foreign = re.compile(pattern, re.MULTILINE)
    assert foreign.search(example)
    found = ((path, foreign.search(text)) for path, text in shipped.items())
    assert {str(path): hit[0] for path, hit in found if hit and path.name not in guarded} == {}


def test_setting_a_macs_clock_does_not_make_a_process_another(monkeypatch):
    before = processes._started_by_psutil(os.getpid())
    monkeypatch.setattr(psutil.Process, "create_time", lambda _: 1.0)
    assert processes._started_by_psutil(os.getpid()) == before


def test_a_detached_steps_secrets_are_there_to_mask_it_without_dev_shm(scratch):
    box = SimpleNamespace(id="box-1", environment="", place=SimpleNamespace(home=scratch))

    def send(script):
        line = script.replace("/dev/shm", "/dev/none").encode() + b"\n"
        env = os.environ | {"TMPDIR": str(scratch)}
        argv = ["/bin/sh", "-c", scripts.BOOT]
        return subprocess.run(argv, input=line, env=env, capture_output=True, check=True).stdout

    send(scripts.detach(box, 1, scripts.Command(["true"], "/", {}, [b"open sesame"], None)))
    assert send(scripts.report(box, 1, 0, 0, 100, wait=True)).split(b"\n")[1] == b"open sesame"
