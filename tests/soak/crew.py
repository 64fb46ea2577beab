"""Several workers on one repository at once, with the checks that need them all to stand still."""

import multiprocessing
import random
import traceback
from collections import Counter

from soak import invariants, target_history
from soak.commands import Command
from soak.invariants import Broken
from soak.stage import HALVES, POISON, git, is_scratch
from soak.steps import Worker
from support import world

BETWEEN_CHECKS = 60


def work(stage, steps, seed, workers):
    """Returns the counts of what happened."""
    forks = multiprocessing.get_context("fork")
    due, lines, crew = forks.Value("i"), [], []
    for number in range(workers):
        ours, theirs = forks.Pipe()
        worker = Worker(stage, number, random.Random(f"{seed}/{number}"))
        crew.append(forks.Process(target=_serve, args=[worker, due, theirs], daemon=True))
        crew[-1].start()
        theirs.close()
        lines.append(ours)
    try:
        for done in range(0, steps, BETWEEN_CHECKS):
            due.value = min(BETWEEN_CHECKS, steps - done)
            _ask(lines, "step")
            _checkpoint(stage)
        counts = sum(_ask(lines, "end"), Counter())
    finally:  # Their agents wait on stdin, and so end with them.
        for process in crew:
            process.kill()
            process.join()
    _finale(stage)
    counts["the target: tips checked"] = len(stage.notes("judged"))
    counts["the target: moved while tests ran"] = len(stage.notes("moves"))
    return counts


def _ask(lines, order):
    for line in lines:
        line.send(order)
    answers = [line.recv() for line in lines]
    if faults := [answer for answer in answers if isinstance(answer, str)]:
        raise Broken("\n".join(faults))
    return answers


def _serve(worker, due, line):
    try:
        while line.recv() == "step":
            while _take_one(due):
                worker.step()
            line.send(None)
        worker.end()
        line.send(worker.counts)
    except Exception as error:
        due.value = 0
        line.send(str(error) if isinstance(error, Broken) else traceback.format_exc())
        line.recv()


def _take_one(due):
    with due.get_lock():
        due.value -= 1
        return due.value >= 0


def _checkpoint(stage):
    stage.note("steps", "checkpoint")
    stage.remove_stale_locks()
    _must(stage, "pcc-session", "cleanup")  # It concludes the removals that were cut off.
    invariants.nothing_is_lost(stage)
    target_history.check(stage)
    invariants.listed_claims_are_apart(_must(stage, "pcc-claim", "list"))
    invariants.listed_sessions_are_apart(_must(stage, "pcc-session", "list"))


def _finale(stage):
    """No kill has left pcc stuck: work still lands, and every workspace can go and come back."""
    stage.note("steps", "finale")
    stage.remove_stale_locks()
    Command("pcc-task", "wait", "--all", cwd=stage.repo).finish()
    if stuck := [r for r in _must(stage, "pcc-task", "repair", "--list") if not r["ended_at"]]:
        raise Broken(f"repairs that never end: {stuck}")
    for name in ("last", "parked"):
        [made] = _must(stage, "pcc-session", "create", "--name", name)
        git(made["path"], "rm", "-q", "--ignore-unmatch", POISON, *HALVES)
        world.commit(made["path"], {f"{name}.txt": ""})
    _must(stage, "pcc-merge", "land", "--test", stage.test, "last")
    target_history.check(stage)
    for book in stage.top.glob("servers-*"):
        invariants.servers_have_ended(stage, book.name)
    _discard_and_restore(stage)
    for workspace in _must(stage, "pcc-session", "workspaces", "--all"):
        if workspace["ended_at"] and any(stage.trash.glob(f"{workspace['id']}/*/files")):
            _must(stage, "pcc-session", "restore", workspace["id"], "--name", workspace["id"][2:])
    invariants.nothing_is_lost(stage)
    invariants.nothing_is_only_in_the_trash(stage)
    if (check := git(stage.repo, "fsck", "--connectivity-only", "--no-dangling")).returncode:
        raise Broken(f"the repository is damaged: {(check.stdout + check.stderr).decode()}")


def _discard_and_restore(stage):
    def contents(workspaces):
        return {workspace["id"]: invariants.contents(workspace["path"]) for workspace in workspaces}

    _must(stage, "pcc-session", "spares", env={"PCC_WORKTREE_SPARES": "0"})
    before = contents(_must(stage, "pcc-session", "workspaces"))
    _must(stage, "pcc-session", "discard", *before)
    invariants.nothing_is_lost(stage)
    if litter := [path.name for path in stage.worktrees.iterdir() if not is_scratch(path.name)]:
        raise Broken(f"left behind among the workspaces: {litter}")
    after = contents(_must(stage, "pcc-session", "restore", *before))
    if changed := [key for key in before if before[key] != after[key]]:
        raise Broken(f"not restored as they were: {changed}")


def _must(stage, *argv, env=None):
    done = Command(*argv, cwd=stage.repo, env=env).finish()
    if done.status or "cannot" in done.said:
        raise Broken(f"with nothing else running, {' '.join(argv)} gave {done}")
    return done.records
