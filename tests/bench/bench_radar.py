"""The radar against `git status`, and what more worktrees cost when they share no path."""

import os
import shutil
import time
from pathlib import Path

from bench.pairs import Figure, ratio, scratch_folder, source_tree, timed
from support import merging, world

FILES = source_tree(5000)
CONFLICTS = 3


def add_dirty_workspaces(repo, numbers):
    """The first six make three conflicting pairs. The others share no path."""
    paths, names = [], list(FILES)
    for number in numbers:
        path = merging.workspace(repo, f"w{number}")
        own = names[100 + number * 5 :][:5]
        edited = [*own, names[number // 2]] if number < 2 * CONFLICTS else own
        edits = {name: FILES[name].replace("return 7\n", f"return -{number}\n") for name in edited}
        world.write(path, {**edits, f"new{number}.py": "pass\n"})
        world.git(path, "add", own[0])
        paths.append(path)
    # git hashes again each file that is as new as the index, which would flatter the ratio.
    time.sleep(1.1)
    for path in paths:
        world.git(path, "status")
    return paths


def forget():
    shutil.rmtree(Path(os.environ["PCC_HOME"], "cache"), ignore_errors=True)


def pairs_merged(repo):
    forget()
    done = world.run("pcc-merge", "radar", cwd=repo, status=1, env={"PCC_DEBUG": "1"})
    assert len(world.checked_records(done.stdout)) == CONFLICTS
    return done.stderr.count(" merge-tree ")


def measure(_scratch):
    with scratch_folder(in_memory=True) as folder:
        yield from figures(world.make_repo(folder / "repo", FILES))
        yield from crowd_figures(folder)


def figures(repo):
    paths = []

    def radar():
        return timed(["pcc-merge", "radar"], cwd=repo, status=1)

    def first_run():
        forget()
        return radar()

    def statuses():
        return sum(timed(["git", "status"], cwd=path) for path in paths)

    for count in (10, 30):
        paths += add_dirty_workspaces(repo, range(len(paths), count))
        what = f"radar, {count} dirty worktrees"
        yield ratio(what, radar, statuses, f"x {count} git status", target=1.8, rounds=5)
        yield ratio(
            f"{what}, first run", first_run, statuses, f"x {count} git status", target=5, rounds=3
        )
        possible = f"of {count * (count - 1) // 2} pairs"
        yield Figure(what, pairs_merged(repo), "trial merges", CONFLICTS, possible)

    def with_a_large_file():
        with open(large := paths[0] / "dump.bin", "wb") as file:
            file.truncate(1 << 30)
        try:
            return first_run()
        finally:
            large.unlink()

    what = "radar, with a 1 GB untracked file"
    yield ratio(what, with_a_large_file, first_run, "x without", target=1.2, rounds=5)


def crowd_figures(folder):
    """Thirty workspaces change one line, or each a line of its own file."""
    files = source_tree(100)
    names = list(files)
    busy, calm = (world.make_repo(folder / name, files) for name in ("busy", "calm"))
    for number in range(30):
        for repo, name in ((busy, names[0]), (calm, names[number])):
            edited = files[name].replace("return 7\n", f"return -{number}\n")
            world.write(merging.workspace(repo, f"w{number}"), {name: edited})
    yield ratio(
        "radar again, 30 worktrees that all conflict",
        lambda: timed(["pcc-merge", "radar"], cwd=busy, status=1),
        lambda: timed(["pcc-merge", "radar"], cwd=calm),
        "x no conflict",
        target=2,
        rounds=7,
    )
