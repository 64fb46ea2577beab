"""What one of the model's processes does: random steps with its own agents, on anyone's work."""

from soak import invariants, kills
from soak.invariants import COVERS
from soak.landing_steps import LandingSteps
from soak.stage import NOTEBOOK, SECTIONS, TRACKED, git

MOST_AGENTS = 3

# How often each step is taken.
LAUNCHES = {"run": 6, "start": 3, "resume": 4}
OF_AN_AGENT = {
    "edit_tracked": 7,
    "edit_untracked": 7,
    "edit_staged": 5,
    "edit_ignored": 4,
    "edit_output": 3,
    "remove_line": 1,
    "build": 1,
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
    "land": 4,
    "land_batch": 1.2,
    "land_twice": 0.5,
    "repair": 0.6,
    "undo": 1,
    "discard": 3,
    "restore": 3,
    "cleanup": 3,
    "look": 1,
}


class Worker(LandingSteps):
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
        self._start(30, *self._placement())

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
            kills.kill(agent.launcher.pid)
        agent.kill()
        self._wait_for(agent)

    def kill_launcher(self, agent):
        """The agent lives on, and so must its session."""
        if agent.launcher:
            kills.kill(agent.launcher.pid)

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

    def edit_output(self, agent):
        place = NOTEBOOK, self.chance.randrange(SECTIONS)
        for kind in ["output", *self._some("tracked")]:
            self._undisturbed(agent, agent.edit, self._token(kind), *place)

    def remove_line(self, agent):
        self._undisturbed(agent, agent.remove_line, self.chance.choice(TRACKED))

    def build(self, agent):
        agent.build(self._token("ignored"))

    def commit(self, agent):
        self._commit(agent)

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
