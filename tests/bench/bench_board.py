"""The board with 50 workspaces and a queue at work, in a real Chromium. Targets are in seconds."""

import os
import statistics
import time
from contextlib import contextmanager

import psutil

from bench.pairs import Figure, floor, source_tree
from board.running import Board, chromium
from pcc_common.system import clock
from support import merging, world

COUNT = 50
LIVE = 10
QUEUED = 20
ROUNDS = 3
IDLE_SECONDS = 40
"""Two turns of the page's long poll."""
WAIT_FOR = """(selector) => new Promise((found) => {
  const look = () => document.querySelector(selector) && found();
  new MutationObserver(look).observe(document, { subtree: true, childList: true });
  look();
})"""


def cpu_seconds(process):
    """Its own, and those of the children that it has waited for."""
    return sum(process.cpu_times()[:4])


def until_quiet(process, seconds=1.5):
    quiet_since = time.monotonic()
    while time.monotonic() - quiet_since < seconds:
        if process.children():
            quiet_since = time.monotonic()
        time.sleep(0.05)


def median(what, measure, target):
    pairs = [(measure(number), floor()) for number in range(ROUNDS)]
    seconds, floors = (statistics.median(side) for side in zip(*pairs, strict=True))
    worst = max(pair[0] for pair in pairs)
    return Figure(what, seconds, "s", target, f"worst {worst:.2f} s; floor {floors * 1000:.0f} ms")


@contextmanager
def queue_at_work(scratch, repo):
    """Keep a landing under way. Gives a function that fails the tests of the workspace in turn."""
    fifo = scratch / "verdict"
    os.mkfifo(fifo)
    names = [f"w{n}" for n in range(LIVE, LIVE + QUEUED)]
    # The target passes by itself, or the queue would blame that and test no more.
    test = f"ls w*.py || exit 0; cat {fifo}; false"
    with merging.start_landing(repo, *names, "--no-batch", "--retries=0", "--test", test) as land:
        try:
            world.eventually(lambda: merging.pcc_merge(repo, "landings", "--now"))
            yield lambda: fifo.write_text("")
        finally:
            land.terminate()


def measure(scratch):
    repo = world.make_repo(scratch / "repo", source_tree(500))
    paths = [merging.workspace(repo, f"w{n}", {f"w{n}.py": "pass\n"}) for n in range(COUNT)]
    agents = world.Agents()
    try:
        for number, path in enumerate(paths[:LIVE]):
            agents.start(path, f"w{number}", "--here")
        with queue_at_work(scratch, repo) as verdict, chromium() as browser:
            yield from in_browser(browser.new_page(), repo, paths, verdict)
    finally:
        agents.kill_all()


def in_browser(page, repo, paths, verdict):
    def first_page(_):
        page.goto("about:blank")
        start = time.perf_counter()
        with Board(repo) as board:
            # The link is printed before the server is loaded, and a browser takes as long to open.
            board.request("/static/icon.svg")
            starts.append(time.perf_counter() - start)
            start = time.perf_counter()
            page.goto(board.url, wait_until="commit")
            page.evaluate(WAIT_FOR, f"#rows tbody tr:nth-child({COUNT})")
            return time.perf_counter() - start

    starts = []
    shown = median(f"board: first page, {COUNT} workspaces", first_page, 1)
    yield shown._replace(
        detail=f"{shown.detail}; after a start of {statistics.median(starts):.2f} s"
    )

    with Board(repo) as board:
        server = psutil.Process(board.process.pid)
        page.goto(board.url)

        def opening(_):
            page.goto("about:blank")
            until_quiet(server)
            start = time.perf_counter()
            page.goto(board.url, wait_until="commit")
            page.evaluate(WAIT_FOR, f"#rows tbody tr:nth-child({COUNT})")
            return time.perf_counter() - start

        def shows(selector):
            start = time.perf_counter()
            page.evaluate(WAIT_FOR, selector)
            return time.perf_counter() - start

        def review(_):
            until_quiet(server)
            (asked,) = world.records("pcc-review", "request", "--what", "Try it", cwd=repo)
            return shows(f"#card-{asked['id']}")

        def commit(number):
            until_quiet(server)
            world.commit(paths[number], {"more.py": "pass\n"})
            start = time.perf_counter()
            row = f'#rows tr[data-words^="w{number} "]'
            page.wait_for_function(
                f"() => /2 commits/.test(document.querySelector('{row}').textContent)"
            )
            return time.perf_counter() - start

        def landing(number):
            until_quiet(server)
            world.commit(repo, {f"main{number}.py": "pass\n"})
            start = time.perf_counter()
            last = "document.querySelector('#rows tbody tr:last-child').textContent"
            page.wait_for_function(f"() => {last}.includes('{number + 1} behind')")
            return time.perf_counter() - start

        def failure(number):
            until_quiet(server)
            verdict()
            stored = ("landings", "--standing")
            world.eventually(lambda: len(merging.pcc_merge(repo, *stored)) > number)
            return shows(f'.card[data-words^="w{LIVE + number} landing"]')

        yield median("board: the page, from a running board", opening, 1)
        yield median("board: a review shows", review, 2)
        yield median("board: a commit shows", commit, 2)
        yield median("board: a failed landing shows", failure, 2)
        yield median(f"board: the target moves under all {COUNT}", landing, 2)

        # The radar's last turn comes after a pause of ten times the one before.
        moved_at = clock.stamp(time.time())
        page.reload()
        while merging.pcc_merge(repo, "radar", "--when")[0]["at"] <= moved_at:
            page.wait_for_timeout(2000)
        until_quiet(server, 12)
        tabs = [p for p in psutil.Process().children(recursive=True) if "chrom" in p.name()]

        def spent():
            return cpu_seconds(server), sum(
                map(cpu_seconds, filter(psutil.Process.is_running, tabs))
            )

        before = spent()
        page.wait_for_timeout(IDLE_SECONDS * 1000)
        ours, browser = (100 * (b - a) / IDLE_SECONDS for a, b in zip(before, spent(), strict=True))
        detail = f"with its tools; all of Chromium took {browser:.2f}%"
        yield Figure("board: open and idle", ours, "% of a core", 2, detail)
