"""Work that must not grow with what is stored, counted and not timed, and the short cuts taken."""

import itertools
import os
import random
import time
from contextlib import closing

import pytest

from bench import seeds
from pcc_claim import claims
from pcc_claim.paths import Paths
from pcc_common.caller import Caller
from pcc_common.state import events, workspaces
from pcc_common.system import files
from pcc_common.vcs import repos
from pcc_common.work import branches
from pcc_merge.radar import footprints
from pcc_session.cleanup import reclaiming
from pcc_session.inbox import journal, messages
from pcc_session.removal import removal
from support import world


@pytest.fixture
def site(scratch):
    site = seeds.Site(scratch, 1)
    with closing(site.db):
        yield site


def steps(db, job):
    """How many instructions SQLite runs for JOB."""
    counter = itertools.count()
    db.set_progress_handler(lambda: next(counter) and None, 1)
    job()
    db.set_progress_handler(None, 1)
    return next(counter)


def test_a_long_journal_adds_nothing_to_what_reads_little_of_it(site):
    db, key, rare = site.db, site.key, ["needs_you", "merge_conflict"]
    jobs = [
        lambda: list(journal.after(db, key, rare, 0)),
        lambda: journal.before_the_last(db, key, rare, 10),
        lambda: journal.before_the_last(db, key, [], 10),
        lambda: journal.latest(db, key, "claimed", "me", time.time()),
        lambda: journal.expire(db, key, 0),
    ]
    journal.expire(db, key, 0)
    seeds.add_events(site, 5000, "someone")
    assert max(steps(db, job) for job in jobs) < 500


def test_several_kinds_come_in_order_across_pages(site, monkeypatch):
    monkeypatch.setattr(journal, "_PAGE", 2)
    seeds.add_events(site, 40, "someone")
    kinds = ["message", "claimed", "message"]
    wanted = [event.id for event in events.select(site.db, "1") if event.kind in kinds]
    assert [event.id for event in journal.after(site.db, site.key, kinds, 0)] == wanted
    assert journal.before_the_last(site.db, site.key, kinds, 7) == wanted[-8]
    assert journal.before_the_last(site.db, site.key, kinds, len(wanted)) == 0


def test_old_events_go_a_few_at_a_time_but_not_unread_ones(site, monkeypatch):
    monkeypatch.setattr(journal, "_AT_ONCE", 10)
    left = []
    count = "SELECT count(*) FROM events"
    monkeypatch.setattr(time, "sleep", lambda _: left.append(*site.db.execute(count).fetchone()))
    me = site.session("me", site.repo)
    unread = events.post(site.db, site.key, "message", "Hello", to=me.address)
    seeds.add_events(site, 25, me.address)
    journal.expire(site.db, site.key, time.time() + 1)
    assert left == [16, 6]
    assert events.select(site.db, "1") == [unread]


def test_a_hook_reads_only_as_much_of_a_full_inbox_as_it_can_hand_over(site):
    me = site.session("me", site.repo)
    with site.db.transaction():
        for _ in range(500):
            events.post(site.db, site.key, "notice", "x", to=me.address)
    assert steps(site.db, lambda: messages.deliver(site.db, me, room=90)) < 1500
    assert len(events.unread(site.db, me.address)) == 490
    assert (site.folder / "pcc/run" / me.id / "inbox").exists()


def test_one_finder_gives_for_each_path_what_trying_every_claim_gives(site):
    paths, me = Paths(repos.require(str(site.repo)).repo), site.session("me", site.repo)
    texts = ["./", "a", "a/", "a/b", "a/b/c.py", "a0", "a.b", "**/*.py", "a/*/c.*", "a/{b,c}", "*"]
    patterns = [paths.spelled(text, str(site.repo)) for text in texts]
    site.db.require(claims.SCHEMA)
    for number, pattern in enumerate(patterns):
        terms = (claims.EXCLUSIVE if number % 2 else claims.ADVISORY, None, False, 0, None)
        claims.put(site.db, claims.Claim(pattern, site.key, str(number), me.path, *terms))
    for mode in (None, claims.EXCLUSIVE):
        finder = claims.Finder(site.db, site.key, mode)
        every = [claim for claim in claims.every(site.db, site.key) if mode in (None, claim.mode)]
        for pattern in patterns:
            wanted = sorted(claim.address for claim in every if claim.pattern.overlaps(pattern))
            assert sorted(claim.address for claim in finder.overlapping(pattern)) == wanted


def test_the_radar_finds_the_pairs_that_trying_each_would():
    chance = random.Random(1)
    paths = ("/".join(chance.choices("abcde", k=chance.randint(1, 3))) for _ in itertools.count())
    prints = [
        footprints.of({next(paths): chance.choice("MD"), next(paths): "M"}) for _ in range(40)
    ]
    pairs = itertools.combinations(range(40), 2)
    wanted = [(a, b) for a, b in pairs if prints[a].meets(prints[b])]
    assert footprints.meeting(prints) == wanted and 0 < len(wanted) < 700


def test_keeping_a_workspace_reads_no_file_of_the_others(site, monkeypatch):
    seeds.add_workspaces(site, 3)
    caller, read, real = Caller(str(site.repo)), [], files.read
    caller.db = site.db
    monkeypatch.setattr(files, "read", lambda path: read.append(path) or real(path))
    with pytest.raises(removal.Kept, match="1 commit"):
        reclaiming.reclaim(caller, workspaces.require(site.db, site.key, "w1"))
    assert read and not [path for path in read if "/w0/" in path or "/w2/" in path]


def test_a_worktree_inside_is_seen_through_a_link_left_where_it_was(site):
    seeds.add_workspaces(site, 2)
    outer, inner = workspaces.open_in(site.db, site.key)
    removal.check_neighbours(outer)
    os.rename(inner.path, f"{outer.path}/inner")
    os.symlink(f"{outer.path}/inner", inner.path)
    with pytest.raises(removal.Kept, match="w0/inner lies in it"):
        removal.check_neighbours(outer)


def test_a_target_is_a_branch_by_its_exact_name_here_or_on_the_remote(repo):
    tip, here = world.commit(repo, {}), repos.require(str(repo)).repo
    world.git(repo, "update-ref", "refs/remotes/origin/next", tip)
    world.git(repo, "tag", "refs/heads/tagged")
    assert branches.tips(here, "next") == {"refs/remotes/origin/next": tip}
    assert not any(branches.tips(here, name) for name in ("main~1", "tagged", "ain", "a b", ""))
