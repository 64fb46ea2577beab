"""What all steps share: running and killing commands, random choices, and the list of steps."""

import itertools
import subprocess
import time
from collections import Counter

from soak import fuses
from soak.agents import SCRIPT, Agent, quiet_target
from soak.commands import Command
from soak.invariants import Broken, is_held
from soak.stage import HALVES, POISON

NAMES = [f"w{number}" for number in range(12)]
"""Few, so that they are fought over and used again."""
GAVE_UP = "gave up, with status 3"
KILLED = 0.4
"""The share of commands whose fuse is lit."""


class Actor:
    def __init__(self, stage, number, chance):
        self.stage, self.number, self.chance = stage, number, chance
        self.agents = []
        self.counts = Counter()
        self._serials = itertools.count()

    def _launch(self, *words):
        fuse = self._perhaps_light(fuses.Fuse(), 30)
        argv = ("pcc-session", *words, "--", "sh", "-c", SCRIPT)
        launcher = Command(*argv, cwd=self.stage.repo, fuse=fuse)
        report = launcher.first_line().split(maxsplit=2)
        fuse.put_out()
        if len(report) == 3:
            self._enter(Agent(self.stage, *report, launcher=launcher))
        else:  # Also if the folder was gone: outside a repository the command just runs.
            self._tally(argv[:-4], launcher.finish())

    def _start(self, moments, *placement):
        process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        done = self._pcc(moments, "pcc-session", "start", "--pid", process.pid, *placement)
        if not done.records:
            process.communicate()
            return None
        session = done.records[0]
        self._enter(Agent(self.stage, process.pid, session["id"], session["path"], process=process))
        return self.agents[-1]

    def _commit(self, agent):
        agent.create(self._token("untracked"), ".txt")
        agent.commit(self.chance.choice([POISON, POISON, *HALVES, *[None] * 10]))

    def _placement(self):
        """From the main checkout, or from a workspace, which it takes up if that is free."""
        if self._one_in(6):
            return ["-C", self.stage.folders().get(self._name(), self.stage.repo)]
        base = ["--base", self._name()] if self._one_in(8) else []
        return ["--name", self._new_name(), *base, *(["--worktree"] if self._one_in(3) else [])]

    def _enter(self, agent):
        self._log(f"    {agent.id} is in {agent.path.name}")
        self.counts["sessions: launched"] += 1
        self.agents.append(agent)

    def _retire(self, agent):
        self.agents.remove(agent)
        agent.retire()
        return agent

    def _wait_for(self, agent):
        if done := agent.wait():
            self._tally(["pcc-session", "exit"], done)

    def _undisturbed(self, agent, change, *args):
        if not agent.is_main:
            return change(*args)
        with quiet_target(self.stage, landing=False) as is_quiet:
            return is_quiet and change(*args)

    def _pcc(self, moments, *argv, agent=None, **options):
        return self._finish(self._begin(moments, *argv, agent=agent, **options))

    def _begin(self, moments, *argv, agent=None, env=None, fuse=None, **options):
        """MOMENTS is about as many as the command has when it goes all the way."""
        cwd, own = (agent.path, agent.env) if agent else (self.stage.repo, {})
        fuse = fuse or self._perhaps_light(fuses.Fuse(), moments)
        return Command(*argv, cwd=cwd, env=own | (env or {}), fuse=fuse, **options)

    def _finish(self, command):
        argv, done = command.argv, command.finish()
        self._tally(argv, done)
        if done.status not in (0, 1, 2, 3) and not done.killed:
            raise Broken(f"a command ended with {done.status}: {argv}")
        return done

    def _perhaps_light(self, fuse, moments):
        if moments and self.chance.random() < KILLED:
            terms = self.chance.randint(1, moments), self.chance.choice(fuses.REACHES)
            self._log("    to be killed at moment {}, reach: {}".format(*terms))
            fuse.light(*terms, self.chance.randrange(3000))
        return fuse

    def _tally(self, argv, done):
        if done.killed:
            self.counts[f"killed mid-step: {' '.join(argv[:2])}"] += 1
        elif done.status == 3:
            why = " | ".join(done.said.splitlines()[-2:]).replace(f"{self.stage.top}/", "")
            self.counts[f"{GAVE_UP}: {' '.join(argv[:2])} (seed {self.stage.top.name}): {why}"] += 1
        results = [r for r in done.records if r["type"] in ("landing", "rebase", "task")]
        self.counts.update(f"{r['type']}s: {r['status']}" for r in results)
        said = [f"{r['name']}: {r['status']} {r['reason'] or ''}" for r in results]
        ending = "killed" if done.killed else done.status
        told = " | ".join(done.said.splitlines() + said)
        self._log(f"    {' '.join(map(str, argv))} -> {ending} {told}")

    def _log(self, text):
        text = text.replace(f"{self.stage.top}/", "")
        self.stage.note("steps", f"{time.time() % 1000:07.3f} [{self.number}] {text}")

    def _token(self, kind):
        self._log(f"    writes {(token := f'<{kind} {self.number}.{next(self._serials)}>')}")
        return token

    def _name(self):
        """Mostly of a parked workspace, as most commands refuse any other."""
        folders = {} if self._one_in(10) else self.stage.folders()
        parked = [n for n in folders if not is_held(self.stage, f"the checkout {folders[n]}")]
        return self.chance.choice((not self._one_in(5) and parked) or list(folders) or NAMES)

    def _new_name(self):
        taken = [] if self._one_in(8) else self.stage.folders()
        return self.chance.choice([name for name in NAMES if name not in taken] or NAMES)

    def _subject(self):
        return "--all" if self._one_in(8) else self._name()

    def _some(self, flag):
        return [flag] if self._one_in(2) else []

    def _one_in(self, many):
        return not self.chance.randrange(many)
