"""Plans that are run with --land in boxes, while their runner is killed again and again."""

import itertools
import json
import os
import random
import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context

from soak import fuses, target_history
from soak.actor import Actor
from soak.invariants import Broken
from soak.landing_steps import MEND
from soak.stage import POISON, Stage, git

MOST_KILLS = 24
STRIDE = 60
"""How many moments later a runner is killed, if the last one did not finish a stage."""
AGENT = f"""
    echo "started $(od -An -N8 -tx8 /dev/urandom | tr -d ' ')"
    [ -n "$PCC_REPAIR" ] || exec sh -e
    {MEND}
"""
"""Each start prints a number of its own. A task's prompt is a script."""


@contextmanager
def meanwhile(top, seed, count, counts):
    """Run COUNT plans in another process, each in a repository of its own, and add to COUNTS."""
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        runs = [pool.submit(run, top / f"{seed}-plan-{n}", f"{seed}/{n}") for n in range(count)]
        yield
        for done in runs:
            counts.update(done.result())


def run(top, seed):
    stage = Stage(top)
    stage.build()
    os.environ.update(SANDBOX_PROVIDER="native", PCC_NATIVE_ISOLATION="bubblewrap")
    del os.environ["PCC_WORKTREE_SPARES"]  # A spare would count as left behind.
    plan = Plan(stage, 0, random.Random(seed))
    try:
        plan.run()
    except Broken as fault:
        raise Broken("\n".join([*stage.notes("steps"), f"in {top.name}, {fault}"])) from None
    finally:
        if boxes := plan.boxes():
            plan.ask("pcc-sandbox", "kill", *boxes)
    return plan.counts


class Plan(Actor):
    """`second` comes after `first`. One of the two fails the tests, or conflicts with `rival`."""

    def run(self):
        trouble = self.chance.choice(["first", "second", "rival"])
        names = ["first", "second", *["rival"] * (trouble == "rival")]
        tokens = {name: self._token("task") for name in names}
        path = self.stage.top / "plan.json"
        path.write_text(json.dumps([self._task(*each, trouble) for each in tokens.items()]))
        flags = ("--land", "--test", "sh suite.sh", "--command", AGENT, "--task-file", path)
        [batch] = self._pcc(0, "pcc-task", "run", *flags, no_runner=True).records
        stages, earliest = [], 1
        for _ in range(self.chance.randint(MOST_KILLS // 2, MOST_KILLS)):
            before, stages = stages, self._kill_a_runner(batch["id"], earliest)
            if stages is None:
                break
            earliest = earliest + STRIDE if stages == before else 1
        self._pcc(0, "pcc-task", "wait", "--all", alone=True)
        self._check_tasks(names)
        self._check_target(tokens)

    def ask(self, *argv):
        return self._finish(self._begin(0, *argv, alone=True)).records

    def boxes(self):
        return [box["id"] for box in self.ask("pcc-sandbox", "list")]

    def _task(self, name, token, trouble):
        script = f"echo '{token}' >>top.txt"
        script += f" && touch {POISON}" if name == trouble != "rival" else ""
        if name == "second":
            script = f"grep -q '<task 0.0>' top.txt && {script.replace('top', 'src/a')}"
        return {"name": name, "prompt": script, "after": ["first"] * (name == "second")}

    def _kill_a_runner(self, batch, earliest):
        """Return the stages that the tasks were at, or None if the runner finished first."""
        fuse, reach = fuses.Fuse(), self.chance.choice(["command", "everything"])
        moment = earliest + self.chance.randrange(STRIDE)
        fuse.light(moment, reach, self.chance.randrange(200_000))
        self._log(f"a runner, to be killed at moment {moment}, reach: {reach}")
        if not self._pcc(0, "pcc-task", "runner", batch, fuse=fuse, alone=True).killed:
            return None
        for task in (rows := self.ask("pcc-task", "list")):
            if task["status"] == "running":
                whose = "a repair" if task["repair_of"] else "a task"
                self.counts[f"runners killed: with {whose} {task['stage']}"] += 1
                self._log(f"    {whose} {task['name']} was {task['stage']}")
        return [task["stage"] for task in rows]

    def _check_tasks(self, names):
        rows = self.ask("pcc-task", "list")
        landings = {row["name"]: row["landing"] for row in rows if not row["repair_of"]}
        if landings != dict.fromkeys(names, "landed") or len(rows) != len(names) + 1:
            raise Broken(f"not all landed, with one repair: {rows}")
        for row in rows:
            log = (self.stage.top / "pcc/tasks" / row["id"] / "log.jsonl").read_text()
            if len(starts := set(re.findall(r"started \w{16}", log))) != 1:
                raise Broken(f"the agent of {row['id']} was started {len(starts)} times")
        if left := [*self.boxes(), *self.stage.folders(), *self.ask("pcc-task", "wait", "--all")]:
            raise Broken(f"left behind: {left}")
        self.counts["plans: landed whole"] += 1

    def _check_target(self, tokens):
        history = [move.commit for move in target_history.moves(self.stage)]
        for old, new in itertools.pairwise(history):
            target_history.passes_in_a_fresh_clone(self.stage, new)
            target_history.keeps_landed_lines(self.stage, old, new)
        if (landed := target_history.lines_of(self.stage, "main")) != Counter(tokens.values()):
            raise Broken(f"the target has {landed}, and the tasks wrote {tokens}")
        if changed := git(self.stage.repo, "status", "--porcelain").stdout:
            raise Broken(f"the main checkout differs from the target: {changed}")
