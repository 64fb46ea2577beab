"""`land.regenerate`: lock files are made again from the merged manifest, by the real tools."""

import json
import os
import tarfile
import zipfile

import pytest

from support import world
from support.merging import land, statuses, workspace
from support.world import commit, git, write

NAMES = ("alpha", "beta", "gamma", "zeta")


def wheels(folder):
    folder.mkdir()
    for name in NAMES:
        with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n"
            wheel.writestr(f"{name}-1.dist-info/METADATA", about)
    return {"UV_FIND_LINKS": str(folder), "UV_OFFLINE": "1", "UV_NO_INDEX": "1"}


def pyproject(names, _):
    listed = "".join(f'    "{name}",\n' for name in sorted(names))
    head = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\n'
    return {"pyproject.toml": f"{head}dependencies = [\n{listed}]\n"}


def tarballs(folder):
    world.needs("npm")
    for name in NAMES:
        write(folder / name, {"package.json": json.dumps({"name": name, "version": "1.0.0"})})
        with tarfile.open(folder / f"{name}.tgz", "w:gz") as tarball:
            tarball.add(folder / name, "package")
    return {f"npm_config_{k}": v for k, v in (("offline", "true"), ("audit", "false"))}


def package_json(names, folder):
    wanted = {name: f"file:../../{folder.name}/{name}.tgz" for name in sorted(names)}
    return {"package.json": json.dumps({"name": "shop", "dependencies": wanted}, indent=2) + "\n"}


@pytest.mark.parametrize(
    ("publish", "manifest", "lock", "command", "strict"),
    [
        (wheels, pyproject, "uv.lock", "uv lock", "uv lock --locked"),
        (tarballs, package_json, "package-lock.json", "npm install --package-lock-only", "npm ci"),
    ],
    ids=["uv", "npm"],
)
def test_two_dependencies_land_with_a_lock_file_that_the_tool_accepts(
    scratch, publish, manifest, lock, command, strict
):
    packages = scratch / "packages"
    os.environ |= publish(packages)
    repo = world.make_repo(scratch / "projects/repo", {".gitignore": "node_modules\n"})
    os.environ["PCC_WORKTREE_ROOT"] = str(scratch / "workspaces")

    def depend(path, *names):
        write(path, manifest(["zeta", *names], packages))
        world.run("sh", "-c", command, cwd=path)
        commit(path, {}, f"Depend on {names}")

    depend(repo)
    depend(workspace(repo, "one"), "alpha")
    depend(repo, "beta")
    commit(repo, {".parallel-cc.json": json.dumps({"land": {"regenerate": {lock: command}}})})
    world.run("pcc", "trust", cwd=repo)
    [done] = land(repo, "--test", strict, "one", env={"PCC_WORKTREE_POST_CREATE": strict})
    assert lock in done["resolved"]
    assert all(name in (repo / lock).read_text() for name in ("alpha", "beta"))
    assert git(repo, "log", "-1", "--format=%s") == "Depend on ('alpha',)"
    assert git(repo, "status", "--porcelain") == ""


def test_it_needs_trust_takes_only_the_named_files_and_a_failure_moves_nothing(repo, scratch):
    def configure(command):
        write(repo, {".parallel-cc.json": json.dumps({"land.regenerate": {"made/*": command}})})

    commit(repo, {"parts/a": "", "made/index.bin": "\0a\n", "made/old": ""})
    workspace(repo, "one", {"parts/b": "", "made/index.bin": "\0a b\n"})
    before = commit(repo, {"parts/c": "", "made/index.bin": "\0a c\n"})
    make = "echo parts/* >made/index.bin; rm made/old; touch made/new stray; echo x >README.md"
    configure(f"touch {scratch}/ran; {make}")
    assert statuses(land(repo, "one", status=1)) == [("one", "conflict")]
    assert not (scratch / "ran").exists()

    configure("echo no network; exit 7")
    world.run("pcc", "trust")
    [done] = land(repo, "one", status=1)
    assert "made/index.bin could not be regenerated" in done["reason"]
    assert git(repo, "rev-parse", "HEAD") == before

    configure(make)
    world.run("pcc", "trust")
    land(repo, "one")
    assert (repo / "made/index.bin").read_text() == "parts/a parts/b parts/c\n"
    changed = git(repo, "diff", "--name-only", "--no-renames", before, "HEAD").split()
    assert changed == ["made/index.bin", "made/new", "made/old", "parts/b"]


@pytest.mark.parametrize("value", ["uv lock", '["uv.lock"]', '{"uv.lock": ""}', '{"uv.lock": 1}'])
def test_a_setting_of_the_wrong_shape_is_refused_with_an_example(repo, value):
    workspace(repo, "one", {"a": ""})
    done = world.run(
        "pcc-merge", "land", "--no-test", "one", status=2, env={"PCC_LAND_REGENERATE": value}
    )
    assert '{"uv.lock": "uv lock"}' in done.stderr


def test_work_that_is_only_in_a_regenerated_file_is_not_dropped(repo):
    commit(repo, {"deps.lock": "a 1\n"})
    path = workspace(repo, "upgrade", {"deps.lock": "a 2\n"})
    commit(repo, {"deps.lock": "a 1, b 1\n"})
    [done] = land(repo, "upgrade", status=1, env={"PCC_LAND_REGENERATE": '{"*.lock": "true"}'})
    assert "Make that change again" in done["reason"]
    assert (path / "deps.lock").read_text() == "a 2\n"
