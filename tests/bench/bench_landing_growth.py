"""What a batch of 500 workspaces costs, against one of 50."""

from bench.bench_landing import LAND, fill
from bench.pairs import Figure, cost, scratch_folder, source_tree
from support import world


def growth(folder, count=50):
    costs = []
    for size in (count, 10 * count):
        repo = world.make_repo(folder / f"many-{size}", source_tree(20))
        fill(repo, [f"w{number}" for number in range(size)])
        costs.append(cost([*LAND, "true"], cwd=repo))
    few, many = costs
    what, times = (
        f"land --batch, {10 * count} workspaces",
        f"{many.seconds:.1f} s / {few.seconds:.1f} s",
    )
    yield Figure(what, many.seconds / few.seconds, f"x {count} workspaces", 11, times)
    yield Figure(what, many.megabytes, "MB", 200)


def measure(_scratch):
    with scratch_folder(in_memory=True) as folder:
        yield from growth(folder)
