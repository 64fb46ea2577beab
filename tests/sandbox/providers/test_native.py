"""What a native box can and cannot reach."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pcc_sandbox.native.toolchains import Toolchains
from support import boxes, model, world

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="describes Linux's boxes")


@pytest.fixture(params=["bubblewrap", "srt"])
def kind(request, scratch):
    with boxes.provider(request.param, scratch):
        yield request.param


def program(path, body):
    world.write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return path


def on_path(*folders):
    os.environ["PATH"] = ":".join([*map(str, folders), os.environ["PATH"]])


def test_a_box_has_the_toolchains_and_nothing_else_of_the_machine(kind, tool, scratch, repo):
    home = scratch / "home"
    nvm, pipx = home / ".nvm/versions/node/v1", home / ".local/share/pipx/venvs/lint"
    program(nvm / "lib/node_modules/a/cli", 'cat "$(dirname "$(readlink -f "$0")")/../b/data"')
    world.write(pipx, {"pyvenv.cfg": ""})
    program(pipx / "bin/lint", f"cat {pipx}/lib/rules")
    program(home / ".cargo/bin/build", 'cat "$RUSTUP_HOME/compiler"')
    program(repo / "bin/script", "echo script")
    program(repo / "node_modules/c/cli", "echo local")
    program(home / "Downloads/single", "echo single")
    links = {
        nvm / "bin/agent": "../lib/node_modules/a/cli",
        home / ".nvm/current": nvm,
        home / ".local/bin/lint": pipx / "bin/lint",
        home / ".local/bin/single": home / "Downloads/single",
        repo / "node_modules/.bin/local-tool": "../c/cli",
    }
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    world.write(nvm, {"lib/node_modules/b/data": "agent\n"})
    world.write(home, {pipx / "lib/rules": "lint\n", ".rustup/compiler": "build\n"})
    private = [
        *(home / name for name in (".ssh/id", ".cargo/credentials.toml", ".local/share/keys")),
        *(home / "Downloads/letter", repo / "lib/source", repo / ".env", scratch / "other/file"),
    ]
    world.write("/", dict.fromkeys(private, "private"))
    on_path(home / ".nvm/current/bin", home / ".local/bin", home / ".cargo/bin", home, repo)
    on_path(repo / "bin", repo / "node_modules/.bin", scratch)
    neighbour, box = tool.create("--no-network"), tool.create()
    assert box["isolation"] == kind

    said = tool.sh(box, "agent; lint; build; script; local-tool; single")
    assert said.decode().split() == ["agent", "lint", "build", "script", "local", "single"]
    unseen = [*private, scratch / "pcc/state.db", scratch / "pcc/boxes" / neighbour["id"]]
    tool.sh(box, "".join(f"[ ! -e {path} ] && " for path in unseen) + "[ ! -r /etc/shadow ]")
    unwritable = [nvm / "bin/new", repo / "bin/new", "/usr/new", "/etc/new", "/new", "/run/pcc/new"]
    tool.sh(box, " && ".join(f"! touch {path}" for path in unwritable))
    assert tool.sh(box, f"ls -A; kill -0 {os.getpid()} 2>/dev/null; id -un") == b"box\n"


def test_only_an_allowed_port_of_this_machine_is_reached_under_srt(kind, tool):
    world.needs("curl")
    with model.Model() as allowed, model.Model() as other:
        box = tool.create("--allow-host", f"{allowed.url}/v1")
        closed = tool.create("--no-network", "--allow-host", allowed.url)

        def reaches(box, server, *flags):
            ask = ["curl", "-s", *flags, "-d", '{"model":"m"}', f"{server.url}/v1/messages"]
            return b"message_stop" in tool.run("exec", box["id"], "--", *ask, status=None).stdout

        assert reaches(box, allowed)
        assert reaches(box, other) == (kind == "bubblewrap")
        assert reaches(box, other, "--noproxy", "") == (kind == "bubblewrap")
        assert not reaches(closed, allowed)
    assert box["network"] == {"bubblewrap": "open", "srt": "allow_list"}[kind]
    assert closed["network"] == "none"


def test_real_claude_code_works_in_a_box_with_its_permission_prompts_off(kind, tool, scratch):
    (scratch / "bin").mkdir(exist_ok=True)
    (scratch / "bin/claude").symlink_to(world.needs_npm("claude"))
    with model.Model(model.tool("Bash", command="git init -q; echo made >file")) as scripted:
        box = tool.create("--allow-host", scripted.url)
        env = {k: v for k, v in scripted.environment().items() if "HOME" not in k and k != "PATH"}
        flags = [word for name in env for word in ("--env", name)]
        tool.sh(box, "claude -p --dangerously-skip-permissions", *flags, env=env, stdin=b"Go")
    assert tool.sh(box, "cat file; git status --porcelain") == b"made\n?? file\n"


def test_kill_leaves_no_process_and_no_folder(kind, tool, scratch):
    root = scratch / "it's my root"
    box = tool.create(env={"NATIVE_SANDBOX_ROOT": str(root)})
    tool.sh(box, "mkdir -p cache/sealed && touch cache/sealed/f && chmod 0 cache/sealed")
    keeper = psutil.Process(int((root / box["id"] / "keeper").read_text().split()[0]))
    family = [keeper, *keeper.children(recursive=True)]
    tool.ask("kill", box["id"])
    assert list(root.iterdir()) == []
    world.eventually(lambda: not any(map(lives, family)))


def lives(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_paused_box_is_frozen_and_its_clock_stands_still(tool, box):
    tool.detach(box, "exec sleep 901")
    folder = Path(os.environ["PCC_HOME"], "boxes", box["id"])
    keeper = psutil.Process(int((folder / "keeper").read_text().split()[0]))
    [sleeping] = world.eventually(
        lambda: [p for p in keeper.children(True) if lives(p) and p.cmdline() == ["sleep", "901"]]
    )
    assert tool.ask("pause", "web")[0]["expires_at"] is None
    world.eventually(lambda: sleeping.status() == psutil.STATUS_STOPPED)
    tool.ask("resume", "--timeout", "1", "web")
    world.eventually(lambda: not lives(sleeping))
    assert world.eventually(lambda: tool.show(box)["kept_in"]) == str(folder / "work")


def test_a_box_that_cannot_be_isolated_is_refused_and_nothing_runs(native, tool, scratch):
    program(scratch / "bin/bwrap", "echo 'bwrap: No permissions to create namespace' >&2; exit 1")
    assert "No permissions to create namespace" in tool.refusal("create", status=3)
    (scratch / "bin/bwrap").unlink()
    program(scratch / "bin/srt", "echo 'srt broke' >&2; exit 1")
    for needed in ("node", "socat", "rg"):
        world.needs(needed)
    assert "srt broke" in tool.refusal("create", env={"PCC_NATIVE_ISOLATION": "srt"}, status=3)
    assert tool.ask("list", "--all") == []
    assert os.listdir(scratch / "pcc/boxes") == []


def test_a_create_that_is_terminated_leaves_nothing(native, tool, scratch):
    for needed in ("node", "socat", "rg"):
        world.needs(needed)
    program(scratch / "bin/srt", "touch /work/begun; sleep 900")
    env = {**os.environ, "PCC_NATIVE_ISOLATION": "srt"}
    with subprocess.Popen(["pcc-sandbox", "create"], env=env) as creating:
        world.eventually(lambda: list(scratch.glob("pcc/boxes/*/work/begun")))
        creating.terminate()
    assert tool.ask("list", "--all") == []
    assert os.listdir(scratch / "pcc/boxes") == []


def test_a_box_whose_folder_was_deleted_has_nothing_to_resume(tool, box, scratch):
    tool.ask("pause", "web")
    tool.ask("resume", "--timeout", "0.1", "web")
    world.eventually(lambda: tool.show(box)["state"] == "expired")
    shutil.rmtree(scratch / "pcc/boxes" / box["id"])
    assert "has been deleted" in tool.refusal("resume", "web", status=3)
    assert tool.ask("kill", "web")[0]["state"] == "killed"


@pytest.mark.parametrize(
    ("mark", "shown"), [("lib/notes.txt", {"bin"}), ("lib/node_modules/x", {"bin", "lib", "share"})]
)
def test_only_an_installation_is_shown_beyond_its_folder_on_path(scratch, mark, shown):
    prefix = scratch / "home/Dropbox"
    world.write(prefix, {"bin/tool": "", "share/taxes.pdf": "", mark: ""})
    assert Toolchains(f"{prefix}/bin", [scratch / "home"]).shown == {f"{prefix}/{n}" for n in shown}
