"""The steps that land work, take it back, or repair what did not land."""

from soak import invariants, target_history
from soak.actor import Actor
from soak.agents import quiet_target
from soak.invariants import Broken
from soak.stage import HALVES, POISON, SECTIONS, TRACKED

MEND = f"""
    rm -f {POISON} {HALVES[0]}
    for file in $(git grep -l '^<<<<<<<'); do
        sed '/^|||||||/,/^=======/d; /^<<<<<<</d; /^=======/d; /^>>>>>>>/d' "$file" >"$file.new"
        mv "$file.new" "$file"
    done
"""
"""An agent that repairs: it removes what fails the tests, and keeps both sides of a conflict."""


class LandingSteps(Actor):
    def land(self):
        self._land(200, [self._subject()])

    def land_own(self, agent):
        self._land(200, ["--all" if agent.is_main else agent.id], agent=agent)

    def land_batch(self):
        names = self._finished_work(self.chance.randint(2, 5))
        flags = [] if self._one_in(6) else ["--batch"]
        flags += ["--jobs", self.chance.randint(1, 3), "--retries", self.chance.randint(0, 1)]
        subjects = names if names and not self._one_in(6) else ["--all"]
        self._land(130 * len(names), [*flags, *subjects])

    def land_twice(self):
        names = self._finished_work(2) or ["--all"]
        self._land(200, [*self._some("--batch"), *names], [*self._some("--batch"), *names[::-1]])

    def undo(self):
        with quiet_target(self.stage, landing=True):
            known = len(target_history.moves(self.stage))
            done = self._pcc(70, "pcc-merge", "land", "--undo")
        history = target_history.moves(self.stage)
        for record in done.records:
            visited = {move.commit for move in history[:known]} | {*self.stage.notes("passed")}
            visited |= {move.commit for move in history if not move.is_undo}
            if record["commit"] not in visited and not record["reason"]:
                raise Broken(f"an undo went to an untested commit, and did not say so: {record}")

    def repair(self):
        """Its runner is the model's own command, so that it can be killed."""
        failed = self._pcc(0, "pcc-merge", "landings", "--standing").records
        name = self.chance.choice(failed)["name"] if failed else self._name()
        done = self._pcc(20, "pcc-task", "repair", "--command", MEND, name, no_runner=True)
        for batch in [record["id"] for record in done.records if record["type"] == "batch"]:
            if self._pcc(120, "pcc-task", "runner", batch).killed:
                self._pcc(0, "pcc-task", "wait", "--all")
            self._land(200, [name])

    def _finished_work(self, count):
        """Have agents each commit in a new workspace and end. Returns the workspaces' names."""
        names = []
        for _ in range(count):
            name = f"q{self.number}-{next(self._serials)}"
            if agent := self._start(0, "--worktree", "--name", name):
                place = self.chance.choice(TRACKED), self.chance.randrange(SECTIONS)
                agent.edit(self._token("tracked"), *place)
                self._commit(agent)
                self._wait_for(self._retire(agent))
                names.append(name)
        return names

    def _land(self, moments, *commands, agent=None):
        """Run a `land` for each list of words in COMMANDS, all at once."""
        books = [f"servers-{self.number}-{next(self._serials)}" for _ in commands]
        with quiet_target(self.stage, landing=True):
            started = []
            for words, book in zip(commands, books, strict=True):
                flags = [] if self._one_in(5) else ["--commit", "Rest"]
                flags += ["--squash"] if self._one_in(4) else []
                argv = ("pcc-merge", "land", *flags, *words)
                started.append(self._begin(moments, *argv, agent=agent, env=self._mishaps(book)))
            for command, book in zip(started, books, strict=True):
                if not self._finish(command).killed:
                    invariants.servers_have_ended(self.stage, book)

    def _mishaps(self, book):
        """Return the variables that name the tests, and say what else they do this time."""
        env = {"PCC_LAND_TEST": self.stage.test}
        if self._one_in(3):
            env["SOAK_SERVERS"] = str(self.stage.top / book)
        if self._one_in(8):
            env["SOAK_FLAKE"] = str(self.stage.top / f"flaked-{book}")
        if self._one_in(8):
            token = self._token("untracked")
            (file := self.stage.repo / f"meanwhile-{book}.txt").write_text(f"{token}\n")
            self.stage.note("written", token)
            env["SOAK_MOVE"] = str(file)
        return env
