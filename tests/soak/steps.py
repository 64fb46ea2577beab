"""What one of the model's processes does: random steps with its own agents, on anyone's work."""

import itertools
import os
import signal
import subprocess
import time
from collections import Counter

from soak import fuses, invariants
from soak.agents import SCRIPT, Agent, quiet_target
from soak.commands import Command
from soak.invariants import COVERS, Broken, is_held
from soak.stage import SECTIONS, TRACKED, git

NAMES = [f"w{number}" for number in range(12)]
"""Few, so that they are fought over and used again."""
MOST_AGENTS = 3
KILLED = 0.4
"""The share of commands whose fuse is lit."""

# How often each step is taken.
LAUNCHES = {"run": 6, "start": 3, "resume": 4}
OF_AN_AGENT = {
    "edit_tracked": 7,
    "edit_untracked": 7,
    "edit_staged": 5,
    "edit_ignored": 4,
    "commit": 12,
    "switch": 1,
    "claim": 7,
    "release": 3,
    "rebase_own": 3,
    "land_own": 2,
    "exit": 4,
    "stop": 1,
    "kill_agent": 3,
    "kill_launcher": 1,
}
OF_ANYONE = {
    "create": 1,
    "spares": 2,
    "rename": 1,
    "rebase": 3,
    "land": 6,
    "undo": 1,
    "discard": 3,
    "restore": 3,
    "cleanup": 3,
    "look": 1,
}


class Worker:
    def __init__(self, stage, number, chance):
        self.stage, self.number, self.chance = stage, number, chance
        self.agents = []
        self.counts = Counter()
        self._serials = itertools.count()

    def step(self):
        weights = OF_ANYONE | (OF_AN_AGENT if self.agents else {})
        weights |= LAUNCHES if len(self.agents) < MOST_AGENTS else {}
        [kind] = self.chance.choices(list(weights), list(weights.values()))
        self.counts[f"steps: {kind}"] += 1
        for agent in self.agents:
            agent.check()
        subject = [self.chance.choice(self.agents)] if kind in OF_AN_AGENT else []
        self._log(" ".join([kind, *(f"in {agent.path.name}" for agent in subject)]))
        getattr(self, kind)(*subject)

    def end(self):
        while self.agents:
            agent = self._retire(self.agents[0])
            agent.kill()
            agent.wait()

    def run(self):
        self._launch("run", *self._placement())

    def resume(self):
        self._launch("resume", self._name())

    def start(self):
        process = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
        done = self._pcc(30, "pcc-session", "start", "--pid", process.pid, *self._placement())
        if not done.records:
            process.communicate()
            return
        session = done.records[0]
        self._enter(Agent(self.stage, process.pid, session["id"], session["path"], process=process))

    def create(self):
        self._pcc(16, "pcc-session", "create", "--name", self._new_name())

    def spares(self):
        self._pcc(16, "pcc-session", "spares")

    def rename(self):
        self._pcc(12, "pcc-session", "rename", self._name(), self._new_name())

    def exit(self, agent):
        self._retire(agent)
        if agent.launcher:
            self._perhaps_light(agent.launcher.fuse, 90)
        self._wait_for(agent)

    def stop(self, agent):
        self._retire(agent)
        self._pcc(90, "pcc-session", "stop", agent.id)
        self._wait_for(agent)

    def kill_agent(self, agent):
        self._retire(agent)
        if agent.launcher and self._one_in(2):
            os.kill(agent.launcher.pid, signal.SIGKILL)
        agent.kill()
        self._wait_for(agent)

    def kill_launcher(self, agent):
        """The agent lives on, and so must its session."""
        if agent.launcher:
            os.kill(agent.launcher.pid, signal.SIGKILL)

    def edit_tracked(self, agent):
        place = self.chance.choice(TRACKED), self.chance.randrange(SECTIONS)
        self._undisturbed(agent, agent.edit, self._token("tracked"), *place)

    def edit_untracked(self, agent):
        agent.create(self._token("untracked"), ".txt")

    def edit_staged(self, agent):
        replacement = self._token("unstaged") if self._one_in(2) else None
        self._undisturbed(agent, agent.stage_only, self._token("staged"), replacement)

    def edit_ignored(self, agent):
        agent.create_ignored(self._token("ignored"))

    def commit(self, agent):
        self.edit_untracked(agent)
        agent.commit(poisoned=not agent.is_main and self._one_in(6))

    def switch(self, agent):
        where = ["--detach"] if self._one_in(2) else ["-b", f"b{self.number}-{next(self._serials)}"]
        if not agent.is_main:
            git(agent.path, "checkout", "-q", *where)

    def claim(self, agent):
        path, exclusive = self.chance.choice(list(COVERS)), not self._one_in(4)
        if not exclusive:  # It replaces the terms of an exclusive one.
            agent.give_up(COVERS[path])
        mode = "exclusive" if exclusive else "advisory"
        done = self._pcc(4, "pcc-claim", "add", "--mode", mode, path, agent=agent)
        if exclusive and done.status == 0:
            agent.gain(COVERS[path])

    def release(self, agent):
        path = self.chance.choice([*COVERS, *["--all"] * len(COVERS)])
        agent.give_up(COVERS.get(path, TRACKED))
        self._pcc(2, "pcc-claim", "release", path, agent=agent)

    def rebase(self):
        self._pcc(160, "pcc-merge", "rebase", *self._some("--resolve"), self._subject())

    def rebase_own(self, agent):
        self._pcc(160, "pcc-merge", "rebase", *self._some("--resolve"), agent=agent)

    def land(self):
        self._land(self._subject())

    def land_own(self, agent):
        self._land("--all" if agent.is_main else agent.id, agent)

    def undo(self):
        with quiet_target(self.stage, landing=True):
            self._pcc(70, "pcc-merge", "land", "--undo")

    def discard(self):
        self._pcc(90, "pcc-session", "discard", self._name())

    def restore(self):
        removed = self.stage.removed()
        which = self.chance.choice(removed) if removed and self._one_in(2) else self._new_name()
        self._pcc(35, "pcc-session", "restore", which)

    def cleanup(self):
        which = self.chance.choice([[], [], ["--older-than", "0"], [self._name()]])
        self._pcc(90, "pcc-session", "cleanup", *which)
        self._pcc(10, "pcc-claim", "cleanup")

    def look(self):
        invariants.listed_claims_are_apart(self._pcc(0, "pcc-claim", "list").records)
        invariants.listed_sessions_are_apart(self._pcc(0, "pcc-session", "list").records)
        self._pcc(0, "pcc-session", "workspaces")

    def _land(self, subject, agent=None):
        flags = [] if self._one_in(5) else ["--commit", "Rest"]
        flags += ["--squash"] if self._one_in(4) else []
        env = {"PCC_LAND_TEST": self.stage.test}
        with quiet_target(self.stage, landing=True):
            self._pcc(200, "pcc-merge", "land", *flags, subject, agent=agent, env=env)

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

    def _pcc(self, moments, *argv, agent=None, env=None):
        """MOMENTS is about as many as the command has when it goes all the way."""
        cwd, own = (agent.path, agent.env) if agent else (self.stage.repo, {})
        fuse = self._perhaps_light(fuses.Fuse(), moments)
        done = Command(*argv, cwd=cwd, env=own | (env or {}), fuse=fuse).finish()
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
            self.counts[f"gave up, with status 3: {' '.join(argv[:2])}"] += 1
        results = [r for r in done.records if r["type"] in ("landing", "rebase")]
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
