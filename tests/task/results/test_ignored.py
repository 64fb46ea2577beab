"""Files that an agent makes and git ignores."""

import io
import os
import subprocess
import tarfile
from pathlib import Path

from pcc_task.box import home_archive
from pcc_task.results import ignored
from support import world
from task import driving


def files_in(folder):
    found = (path for path in Path(folder).rglob("*") if not path.is_dir())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def test_they_come_home_without_the_caches_and_go_only_with_a_purge(boxes, scratch):
    repo = world.make_repo(scratch / "repo", {".gitignore": "out\n*.db\n"})
    agent = r"""
        mkdir -p out/node_modules out/env/lib 'out/t[1]'; git init -q out/clone
        touch out/node_modules/x out/env/pyvenv.cfg out/env/lib/x 'out/t[1]/CACHEDIR.TAG'
        echo a > a.toxic.db; ln a.toxic.db 'back\n.db'; echo b > out/clone/b
        echo c > 'out/two
lines'; ln -s /etc/passwd out/link
    """
    task, _ = driving.run(agent, cwd=repo)

    assert (task["status"], task["path"]) == ("succeeded", None)
    assert files_in(task["ignored_path"]) == {
        "a.toxic.db": b"a\n",
        "back\\n.db": b"a\n",
        "out/clone/b": b"b\n",
        "out/two\nlines": b"c\n",
    }
    assert os.stat(task["ignored_path"]).st_mode & 0o077 == 0
    world.write(Path.home(), {".config/pcc/config.json": '{"cleanup": {"retention": "0.001"}}'})
    assert world.records("pcc-task", "cleanup", cwd=repo) == []
    world.run("pcc-task", "cleanup", "--purge", cwd=repo)
    assert not os.path.exists(task["ignored_path"])


def test_past_the_limit_the_small_ones_come_home_and_the_rest_are_named(scratch):
    sizes = {"a-huge": 300_000, "b-large": 120_000, "c-large": 120_000, "d-small": 10}
    world.write(scratch / "repo", {name: bytes(size) for name, size in sizes.items()})
    base = Path.home() / ".pcc-task/base.git"
    world.git(scratch, "init", "-q", "--bare", base)
    world.write(base, {"info/exclude": ""})
    with open(scratch / "stream", "w+b") as stream:
        script = ["sh", "-c", home_archive.script("ignored"), "sh", "200000"]
        subprocess.run(script, cwd=scratch, stdout=stream, check=True)
        kept, left = ignored.unpack(stream, str(scratch / "kept"))

    assert (kept, left) == (["b-large", "d-small"], ["a-huge", "c-large"])
    assert files_in(scratch / "kept") == {name: bytes(sizes[name]) for name in kept}


def test_an_archive_from_a_box_writes_only_plain_files_and_only_in_its_folder(scratch):
    world.write(scratch, {"mine": "mine"})
    members = [
        *((name, tarfile.REGTYPE, "") for name in ("../up", f"{scratch}/abs", "a/.GIT/config")),
        ("soft", tarfile.SYMTYPE, str(scratch)),
        ("hard", tarfile.LNKTYPE, "../mine"),
        *((name, tarfile.REGTYPE, "") for name in ("soft/in", "soft/in/under", "n" * 300, "last")),
    ]
    with open(scratch / "stream", "w+b") as stream:
        stream.write(b"./last\0\0")
        with tarfile.open(fileobj=stream, mode="w") as archive:
            for name, kind, target in members:
                member = tarfile.TarInfo(name)
                member.type, member.linkname = kind, target
                archive.addfile(member, io.BytesIO())
        stream.flush()
        ignored.unpack(stream, str(scratch / "kept"))

    assert files_in(scratch / "kept") == {"soft/in": b"", "last": b""}
    assert not any((scratch / name).exists() for name in ("up", "abs", "in"))
