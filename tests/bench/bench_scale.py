"""Each command at ten times the usual size, against itself at the usual size.

Where its job grows tenfold, so may its time and its peak memory. Where the job stays the same they
should too, give or take half. Memory is that of the largest single process, git included.
"""

import itertools
import json
import statistics
import time
from contextlib import contextmanager

import psutil

from bench import pairs, seeds
from bench.pairs import Cost, Figure
from bench.seeds import Site
from board.running import Board
from support import world

GROWS, STAYS = 10, 1.5
WORKSPACES, CLAIMS, GLOBS, EVENTS, ENDED_SESSIONS, FILES = 50, 10_000, 100, 100_000, 1000, 20_000
HOOK = world.ROOT / "hooks/pcc-hook"
_MOST_ROUNDS, _ENOUGH_SECONDS = 5, 1
_numbers = itertools.count()


def measure(_scratch):
    for part in (workspaces, claims, events, files):
        with _sites() as sites:
            yield from part(sites)


@contextmanager
def _sites():
    with pairs.scratch_folder(in_memory=True) as folder:
        sites = [Site(folder / f"x{scale}", scale) for scale in (1, 10)]
        yield sites
        for site in sites:
            site.db.close()


def compare(what, target, sites, run, *, once=False):
    """RUN at each size, turn about, for as many rounds as are quick."""
    rounds, deadline = [], time.monotonic() + _ENOUGH_SECONDS
    while not rounds or not (once or len(rounds) == _MOST_ROUNDS or time.monotonic() > deadline):
        rounds.append([run(site) for site in sites])
    usual, large = (
        Cost(*map(statistics.median, zip(*costs, strict=True)))
        for costs in zip(*rounds, strict=True)
    )
    detail = f"{large.seconds:.2f} s / {usual.seconds:.2f} s; CPU {large.cpu / usual.cpu:.2f} x"
    yield Figure(what, large.seconds / usual.seconds, "x the time", target, detail)
    detail = f"{large.megabytes:.0f} MB / {usual.megabytes:.0f} MB"
    yield Figure(what, large.megabytes / usual.megabytes, "x the memory", target, detail)


def command(*argv, **options):
    return lambda site: site.cost(*argv, **options)


def workspaces(sites):
    for site in sites:
        seeds.add_workspaces(site, WORKSPACES * site.scale)

    def figures(what, target, run, **options):
        return compare(f"{WORKSPACES * 10} workspaces: {what}", target, sites, run, **options)

    def poll_after_a_commit(site):
        world.commit(site.repo, {"src/part0/file19.py": f"{next(_numbers)}\n"})
        return site.cost("pcc-merge-watch", "poll")

    launch = ("pcc-session", "run", "--worktree", "--", "true")
    yield from figures("list", GROWS, command("pcc-session", "list"))
    yield from figures("workspaces", GROWS, command("pcc-session", "workspaces"))
    yield from figures("one of them", STAYS, command("pcc-session", "workspaces", "w1"))
    yield from figures("status", GROWS, command("parallel-cc", "status"))
    yield from figures("a launch in place", STAYS, command("pcc-session", "run", "--", "true"))
    yield from figures("a launch in one more", STAYS, command(*launch))
    yield from figures("radar", GROWS, command("pcc-merge", "radar", status=1))
    yield from figures("first poll", GROWS, command("pcc-merge-watch", "poll"), once=True)
    yield from figures("poll after a commit", GROWS, poll_after_a_commit)
    yield from figures("the board, all measured", GROWS, _board, once=True)
    yield from figures("cleanup, a tenth go", GROWS, command("pcc-session", "cleanup"), once=True)
    for site in sites:
        left = list((site.folder / "repo-worktrees").iterdir())
        assert len(left) == WORKSPACES * site.scale * 0.9


def _board(site):
    """From its start until the page says of each workspace how far ahead it is."""
    start, with_work = time.perf_counter(), WORKSPACES * site.scale * 0.9
    with Board(site.repo, env=site.env | {"PCC_RADAR_AUTO": "false"}) as board:
        while board.request().text.count("1 commit") < with_work:
            assert time.perf_counter() < start + 300
            time.sleep(0.2)
        server = psutil.Process(board.process.pid)
        spent = sum(server.cpu_times()[:4])
        return Cost(time.perf_counter() - start, spent, server.memory_info().rss / 1e6)


def claims(sites):
    for site in sites:
        holders = [site.session(f"holder{n}", site.folder / f"holder{n}") for n in range(10)]
        seeds.add_claims(site, CLAIMS * site.scale, GLOBS, holders)
        site.env["PARALLEL_CC_SESSION_ID"] = site.session("me", site.repo).id

    def figures(what, target, run, **options):
        return compare(f"{CLAIMS * 10:,} claims: {what}", target, sites, run, **options)

    def edit(path):
        def run(site):
            payload = {"cwd": str(site.repo), "tool_input": {"file_path": path(next(_numbers))}}
            return site.cost(HOOK, "edit", stdin=json.dumps(payload))

        return run

    def on_a_tenth(verb, stem, status=0):
        def run(site):
            numbers = range(0, CLAIMS * site.scale, 10)
            paths = "\n".join(f"src/part{n // 100}/{stem}{n}.py" for n in numbers)
            return site.cost("pcc-claim", verb, "-", stdin=paths, status=status)

        return run

    one = "src/part7/file707.py"
    yield from figures("the edit hook", STAYS, edit(lambda n: f"src/part0/new{n}.py"))
    yield from figures("the hook warns", STAYS, edit(lambda n: f"src/part1/file{100 + n % 100}.py"))
    yield from figures("check one", STAYS, command("pcc-claim", "check", one, status=1))
    yield from figures("add one", STAYS, command("pcc-claim", "add", one))
    yield from figures("list my few", STAYS, command("pcc-claim", "list", "--mine"))
    yield from figures("release my few", STAYS, command("pcc-claim", "release", "--all"))
    yield from figures("check a glob", GROWS, command("pcc-claim", "check", "**/*7.py", status=1))
    yield from figures("list", GROWS, command("pcc-claim", "list"))
    yield from figures("check a tenth", GROWS, on_a_tenth("check", "file", 1), once=True)
    yield from figures("add a tenth more", GROWS, on_a_tenth("add", "more"), once=True)
    yield from figures("release those", GROWS, on_a_tenth("release", "more"), once=True)
    yield from figures("cleanup", GROWS, command("pcc-claim", "cleanup"))


def events(sites):
    for site in sites:
        me = site.session("me", site.repo)
        site.env["PARALLEL_CC_SESSION_ID"] = me.id
        with site.db.transaction():
            for n in range(5):
                site.session(f"peer{n}", site.folder / f"peer{n}")
            for n in range(ENDED_SESSIONS * site.scale):
                site.session(f"gone{n}", site.repo, ended_at=time.time() - n)
        seeds.add_events(site, EVENTS * site.scale, me.address)
        site.cost("pcc-session", "cleanup")  # It makes the tables that are still missing.

    def figures(what, target, *arguments, **options):
        run = command("pcc-session", *arguments)
        return compare(f"{EVENTS * 10:,} events: {what}", target, sites, run, **options)

    def hook(name, event):
        def run(site):
            site.cost("pcc-session", "send", "--to", "me", "Hello")
            payload = {"hook_event_name": event, "cwd": str(site.repo)}
            return site.cost(HOOK, name, stdin=json.dumps(payload))

        return compare(f"{EVENTS * 10:,} events: the {event} hook", STAYS, sites, run)

    rare = ("--kind", "needs_you", "--kind", "merge_conflict")
    yield from figures("print all", GROWS, "events")
    yield from figures("the last 100", STAYS, "events", "--limit", "100")
    yield from figures("two rare kinds", STAYS, "events", *rare)
    yield from figures("send", STAYS, "send", "--to", "me", "Hello")
    yield from figures("inbox", STAYS, "inbox")
    yield from hook("beat", "PostToolUse")
    yield from hook("start", "SessionStart")
    yield from figures("stats", GROWS, "stats")
    yield from figures("cleanup, none is old", STAYS, "cleanup")
    yield from figures("cleanup, half go", GROWS, "cleanup", "--older-than", "10d", once=True)
    for site in sites:
        (left,) = site.db.execute("SELECT count(*) FROM events").fetchone()
        assert 0.49 < left / (EVENTS * site.scale) < 0.51


def files(sites):
    tenth = {site: seeds.add_files(site, FILES * site.scale)[::10] for site in sites}

    def figures(what, *argv, once=True):
        return compare(f"{FILES * 10:,} files: {what}", GROWS, sites, command(*argv), once=once)

    push = ("pcc-sync", "push", ".", "../far")
    yield from figures("sync list", "pcc-sync", "list")
    yield from figures("first push", *push)
    for site in sites:
        world.write(site.repo, {tenth[site][0]: "edited\n"})
    yield from figures("push after one edit", *push)
    for site in sites:
        seeds.disturb(site.folder / "far", tenth[site])
    pull = ("pcc-sync", "pull", "../far", ".", "--delete", "--max-files", FILES * 20)
    yield from figures("pull, a tenth changed", *pull)
    yield from figures("a new workspace", "pcc-session", "create", "--name", "big")
    for site in sites:
        seeds.disturb(site.folder / "repo-worktrees/big", tenth[site])
    yield from figures("diff, a tenth dirty", "pcc-session", "diff", "big")
    yield from figures("save and discard it", "pcc-session", "discard", "big")
