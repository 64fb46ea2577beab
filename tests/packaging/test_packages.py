"""Each way of installing, with the real installers. The libraries are borrowed, so no index is."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import pytest

from front.terminal import Terminal
from support import world

LIBRARIES = sysconfig.get_path("purelib")
PYTHON = os.path.realpath(sys.executable)
SOURCES = ("packages", "hooks", "shell", "bin", "man", "docs/examples")
TOP_FILES = ("pyproject.toml", "constraints.txt", "README.md", "LICENSE", ".gitignore")
# pip reads PIP_NO_BUILD_ISOLATION backwards.
OFFLINE = {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}


@pytest.fixture
def clone(scratch):
    path = scratch / "pcc's clone"
    for folder in SOURCES:
        shutil.copytree(world.ROOT / folder, path / folder, ignore=lambda *_: ["__pycache__"])
    for name in TOP_FILES:
        shutil.copy(world.ROOT / name, path)
    return path


@pytest.fixture
def borrowed(scratch):
    """This environment's libraries, without its own installation of pcc."""
    folder = scratch / "libraries"
    folder.mkdir()
    for entry in Path(LIBRARIES).iterdir():
        if "parallel_cc" not in entry.name and not entry.name.startswith("pcc_"):
            (folder / entry.name).symlink_to(entry)
    return {**OFFLINE, "PYTHONPATH": str(folder)}


def build_wheel(clone):
    world.run("hatchling", "build", "--target", "wheel", cwd=clone)
    return next(clone.glob("dist/*.whl"))


def with_pip(source, scratch, env):
    world.run(PYTHON, "-m", "venv", "--without-pip", scratch / "venv")
    pip = (scratch / "venv/bin/python", "-m", "pip", "install", "--no-compile")
    world.run(*pip, source, env=env)
    return scratch / "venv/bin"


def folder(clone, scratch, env):
    return with_pip(clone, scratch, env)


def wheel(clone, scratch, env):
    return with_pip(build_wheel(clone), scratch, env)


def git_url(clone, scratch, env):
    world.git(clone, "init", "-q")
    world.commit(clone, {})
    return with_pip(f"git+{clone.as_uri()}", scratch, env)


def without_libraries(clone):
    path = clone / "pyproject.toml"
    path.write_text(path.read_text().replace("\ndependencies = [", "\nx-dependencies = [", 1))
    return build_wheel(clone)


def uv_tool(clone, scratch, env):
    install = ("uv", "tool", "install", "--offline", "--python", PYTHON)
    world.run(*install, without_libraries(clone))
    return Path.home() / ".local/bin"


def pipx(clone, scratch, env):
    install = ("pipx", "install", "--backend", "uv", "--python", PYTHON)
    world.run(*install, without_libraries(clone), env={"UV_OFFLINE": "1"})
    # Its scripts ignore PYTHONPATH.
    [site] = Path.home().glob("**/venvs/parallel-cc/lib/*/site-packages")
    (site / "borrowed.pth").write_text(env["PYTHONPATH"])
    return Path.home() / ".local/bin"


def only(commands, scratch):
    """A PATH with these commands and a stand-in agent, and no other pcc."""
    world.write(scratch, {"bin/claude": '#!/bin/sh\nprintf "%s\\n" "$@"\n'})
    (scratch / "bin/claude").chmod(0o755)
    others = [d for d in os.get_exec_path() if not shutil.which("parallel-cc", path=d)]
    return ":".join([str(commands), *others])


@pytest.mark.parametrize("way", [folder, wheel, git_url, uv_tool, pipx])
@pytest.mark.heavy
def test_an_installed_package_works_without_the_clone(way, clone, scratch, repo, borrowed):
    commands = way(clone, scratch, borrowed)
    shutil.rmtree(clone)
    env = borrowed | {"PATH": only(commands, scratch)}
    scripts = tomllib.loads((world.ROOT / "pyproject.toml").read_text())["project"]["scripts"]
    assert {*scripts, "claude-parallel"} <= set(os.listdir(commands))
    if way is not uv_tool:  # uv links no man pages.
        assert {page.stem for page in commands.glob("../share/man/man1/*.1")} > set(scripts)

    world.run("parallel-cc", "install", "--all", env=env)
    arguments = world.run("bash", "-ic", "claude", env=env).stdout.splitlines()
    plugin = Path(arguments[arguments.index("--plugin-dir") + 1])
    assert plugin.is_relative_to(scratch)
    assert os.access(plugin / "pcc-hook", os.X_OK)
    assert json.loads((plugin / ".mcp.json").read_text())["mcpServers"]
    assert (plugin / ".claude-plugin/plugin.json").exists()


@pytest.mark.heavy
def test_users_files_survive_a_move_to_another_environment(clone, scratch, repo, borrowed):
    old = uv_tool(clone, scratch, borrowed)
    world.run(old / "parallel-cc", "install", "--all", env=borrowed)
    settings = (Path.home() / ".claude/settings.json").read_text()
    world.run("uv", "tool", "uninstall", "parallel-cc")

    world.run("parallel-cc", "--version")
    hook = json.loads(settings)["hooks"]["Stop"][0]["hooks"][0]["command"]
    world.run("sh", "-c", hook, stdin="not JSON", env={"PATH": only(old, scratch)})
    assert "not JSON" in (scratch / "pcc/faults.jsonl").read_text()
    world.run("parallel-cc", "install", "--status", "--all")


def test_setup_builds_once_however_many_ask_and_links_the_commands(clone, scratch, borrowed):
    (scratch / "bin").mkdir()
    (scratch / "bin/python3").symlink_to(PYTHON)
    options = {"env": os.environ | borrowed, "stderr": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([clone / "bin/setup"], **options) for _ in range(3)]
    said = "".join(racer.communicate()[1] for racer in racers)
    assert [racer.returncode for racer in racers] == [0, 0, 0], said
    assert said.count("installing pcc") == 1

    # With neither the libraries nor a way to get them, any attempt to build would fail.
    done = world.run(clone / "bin/setup", env=OFFLINE)
    assert done.stdout + done.stderr == ""
    assert "cannot clone" in world.run(clone / "bin/demo", "nowhere", status=2, env=OFFLINE).stderr
    assert "install --all" in world.run(clone / "bin/setup", "--user", env=OFFLINE).stderr
    with Terminal(clone / "bin/setup", "--user", env=borrowed) as terminal:
        terminal.expect("Add the hooks")
    linked = Path.home() / ".local/bin"
    assert "land" in (linked / "../share/man/man1/pcc-merge.1").read_text()
    launched = world.run(
        "claude-parallel", "--version", env=borrowed | {"PATH": only(linked, scratch)}
    )
    assert launched.stdout == "--version\n"


def test_setup_names_the_remedy_where_python_has_no_pip(clone, scratch):
    world.write(
        scratch, {f"debian/{name}.py": "raise ImportError" for name in ("pip", "ensurepip")}
    )
    (scratch / "bin").mkdir()
    (scratch / "bin/python3").symlink_to(PYTHON)
    for name in ("cat", "cksum", "dirname", "mkdir", "rm"):
        (scratch / "bin" / name).symlink_to(shutil.which(name))
    env = {"PYTHONPATH": str(scratch / "debian"), "PATH": str(scratch / "bin")}
    assert "python3-venv" in world.run(clone / "bin/setup", status=3, env=env).stderr
