"""Random edits on both sides, between pushes and pulls, never lose work."""

import os
import random
import shutil
from pathlib import Path

import pytest

from pcc_sync import names, options
from pcc_sync.local.patterns import Patterns
from pcc_sync.local.selection import Selection
from pcc_sync.pull.pulling import Limits, Pull
from pcc_sync.push import pushing
from pcc_sync.remote.remote_side import Far
from pcc_sync.remote.transport import Transport
from pcc_sync.report import Report
from sync.trees import tree

PARTS = ["a", "b", "c d\n"]
SEEDS = range(int(os.environ.get("PCC_TEST_SEEDS", "2")))


def run(verb, via, delete):
    """In this process, as a start of Python would cost more than the sync."""
    side, report = Far(Transport(via, os.getcwd()), "far"), Report(verb)
    if verb == "push":
        pushing.push(Selection("near", options.rules([], [])), side, report, delete=delete)
    else:
        job = Pull(side, os.path.abspath("near"), Patterns([], ""), Limits(999, 9999), report, ())
        job.run(delete=delete)
    assert report.error is None
    *files, totals = (item for item in report.answer().records if isinstance(item, dict))
    return {file["path"]: file for file in files}, totals


def clear(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def edit(chance, root, work):
    """Every write is unique and of one size. WORK gains what must not vanish unreported."""
    name = "/".join(chance.choices(PARTS, k=chance.randint(1, 3)))
    for folder in (Path(root, above) for above in names.ancestors(name)):
        if folder.is_symlink() or not folder.is_dir():
            clear(folder)
            folder.mkdir()
    path, unique = Path(root, name), chance.randbytes(6).hex()
    is_plain = path.is_file() and not path.is_symlink()
    action = chance.choice(["write", "write", "write", "delete", "link", "escape", "chmod"])
    if action == "chmod":
        if is_plain:
            path.chmod(path.stat().st_mode ^ 0o100)
        return
    if action != "write" or not is_plain:
        clear(path)
    if action == "write":
        path.write_text(unique)
        work.add(unique.encode())
    elif action == "link":
        path.symlink_to(unique)
        work.add(unique)
    elif action == "escape":
        path.symlink_to(os.path.abspath("outside"))


def contents(files):
    return {content for _, content in files.values()}


def own(files):
    return {name: file for name, file in files.items() if names.CONFLICT not in name}


def check_push(via, delete, work):
    near, far = tree("near"), tree("far")
    said, totals = run("push", via, delete)
    after = tree("far")
    assert tree("near") == near
    assert own(near).items() <= after.items()
    assert totals["files"] == len(own(near).items() - far.items())
    for name, (_, content) in far.items():
        if content in work["far"] and content not in contents(after):
            assert said[name]["status"] == "replaced"
        if not delete and name not in after:
            assert any(above in near for above in names.ancestors(name)) or os.path.isdir(
                f"near/{name}"
            )
    work["near"] -= contents(own(near))


def check_pull(via, delete, work):
    near, far = tree("near"), tree("far")
    said, _ = run("pull", via, delete)
    after = tree("near")
    assert tree("far") == far
    for name, (_, content) in near.items():
        assert content not in work["near"] or after[name][1] == content
    for name, (_, content) in far.items():
        record = said.get(name, {"status": "same", "copy": None})
        if record["status"] == "kept":
            assert content not in work["far"]
        else:
            assert after[record["copy"] or name][1] == content
    work["far"] -= contents(far)


@pytest.mark.parametrize("seed", SEEDS)
def test_push_and_pull_lose_nothing_and_send_only_what_differs(seed, via):
    chance = random.Random(f"{seed} {os.path.basename(os.readlink('far-bin/sh'))}")
    for folder in ("near", "far", "outside"):
        os.mkdir(folder)
    work = {"near": set(), "far": set()}
    for _ in range(12):
        for side in chance.choices(["near", "far"], k=chance.randint(0, 6)):
            edit(chance, side, work[side])
        chance.choice([check_push, check_pull])(via, chance.random() < 0.4, work)
        assert os.listdir("outside") == []
