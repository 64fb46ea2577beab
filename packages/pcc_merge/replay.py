"""Rebasing in memory. It makes commits, and moves no ref and no file."""

import os
import re
from functools import cached_property

from pcc_common.errors import Refused
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.work import merged
from pcc_merge import history, trial_merge
from pcc_merge.memory_repo import Workbench
from pcc_merge.trial_merge import Conflict, Trial

_SEARCHED_FOR_A_SQUASH = 30

Copies = dict[tuple[str, str], str]
"""For a commit and a new parent, the copy that was made: stacked branches go on sharing it."""


class Stuck(Refused):
    code = "conflict"

    def __init__(self, what: str, conflicts: list[Conflict]) -> None:
        super().__init__(f"{what} conflicts in {log.listed(conflicts)}.")
        self.conflicts = conflicts
        self.paths = tuple(conflict.path for conflict in conflicts)


class Replay:
    def __init__(self, bench: Workbench, *, resolve: bool, copies: Copies | None = None) -> None:
        self.bench = bench
        self.settled: list[Conflict] = []
        self.rewritten: dict[str, str] = {}
        self._resolve = resolve
        self._copies = {} if copies is None else copies
        self._key = bench.repo.key

    @property
    def settled_paths(self) -> list[str]:
        return sorted({conflict.path for conflict in self.settled})

    def branch(self, tip: str, onto: str, landed: list[str]) -> str:
        """The new tip. It is ONTO itself if the branch has nothing to add."""
        fork = git.ask(self._key, "merge-base", tip, onto)
        if fork is None:
            raise Refused("it has no history in common with its target.")
        if fork == onto:
            return tip
        listing = ("rev-list", "--reverse", "--topo-order", "--parents", tip, "--not", onto)
        rows = [row.split() for row in self.bench.text(*listing, *landed).splitlines()]
        if all(len(row) == 2 for row in rows):
            return self._line(rows, onto)
        # What was resolved by hand in a merge commit is in no other commit.
        tree = self._whole(tip, onto, landed)
        if tree == self.bench.tree_of(onto):
            return onto
        settled, self.settled = self.settled, []
        try:
            linear = self._line([row for row in rows if len(row) == 2], onto)
        except Stuck:
            linear = onto
        self.settled = settled
        if self.bench.tree_of(linear) == tree:
            return linear
        self.rewritten = {}
        return self._commit(tree, [onto, tip], like=tip, message=b"Merge with the target\n")

    def squash(self, tip: str, onto: str, landed: list[str]) -> str:
        try:
            end = self.branch(tip, onto, landed)
            tree, landed = self.bench.tree_of(end), []
        except Stuck:  # A later commit may take back what conflicts.
            self.settled = []
            end, tree = tip, self._whole(tip, onto, landed)
        if tree == self.bench.tree_of(onto):
            return onto
        listing = ("rev-list", "--reverse", "--no-merges", end, "--not", onto, *landed)
        commits = self.bench.text(*listing).split() or [end]
        messages = [raw.partition(b"\n\n")[2].strip() for raw in self.bench.read(commits)]
        return self._commit(tree, [onto], like=commits[0], message=b"\n\n".join(messages) + b"\n")

    def change(self, what: str, base: str, commit: str, onto_tree: str) -> str:
        """The tree ONTO_TREE with what COMMIT changes in its parent BASE."""
        return self._accept(what, trial_merge.merge_from(self.bench, base, onto_tree, commit))

    def _whole(self, tip: str, onto: str, landed: list[str]) -> str:
        target = history.grafted(self.bench, onto, landed)
        return self._accept("the branch", trial_merge.merge(self.bench, target, tip))

    def _line(self, rows: list[list[str]], onto: str, *, search: bool = True) -> str:
        head, tree = onto, self.bench.tree_of(onto)
        for index, (commit, parent) in enumerate(rows):
            trial = trial_merge.merge_from(self.bench, parent, tree, commit)
            if trial.conflicts and search:
                search = False
                if done := self._already_there(rows, index, onto):
                    self.rewritten = {row[0]: onto for row in rows[:done]}
                    return self._line(rows[done:], onto, search=False)
            new_tree = self._accept(f"commit {commit[:10]}", trial)
            if parent == head:
                head = commit
            elif new_tree != tree or not self.bench.changed(parent, commit):
                if (commit, head) not in self._copies:
                    self._copies[commit, head] = self._commit(new_tree, [head], like=commit)
                head = self._copies[commit, head]
            tree, self.rewritten[commit] = new_tree, head
        return head

    def _already_there(self, rows: list[list[str]], first: int, onto: str) -> int:
        """How many of the commits were squashed or rebased into ONTO with no record of it."""
        counts = range(len(rows), first, -1)[:_SEARCHED_FOR_A_SQUASH]
        return next((n for n in counts if merged.find(self.bench.repo, rows[n - 1][0], onto)), 0)

    def _accept(self, what: str, trial: Trial) -> str:
        if left := [c for c in trial.conflicts if not (self._resolve and c.resolvable)]:
            raise Stuck(what, left)
        self.settled += trial.conflicts
        return trial_merge.settled(self.bench, trial)

    def _commit(self, tree: str, parents: list[str], *, like: str, message: bytes = b"") -> str:
        headers, _, own_message = self.bench.read([like])[0].partition(b"\n\n")
        text = os.fsdecode(headers)
        env: dict[str, str] = {}
        # Under cron there may be no identity but the one that is in the commit.
        for role in ("author",) if self._has_identity else ("author", "committer"):
            if who := re.search(rf"^{role} (.*?) ?<(.*)> (\d+ \S+)$", text, re.MULTILINE):
                values = {"NAME": who[1] or "unknown", "EMAIL": who[2], "DATE": f"@{who[3]}"}
                env |= {f"GIT_{role.upper()}_{part}": value for part, value in values.items()}
        encoding = re.search(r"^encoding (.+)$", text, re.MULTILINE)
        return self.bench.text(
            *("-c", f"i18n.commitEncoding={encoding[1] if encoding else 'UTF-8'}"),
            *("commit-tree", *self._signing, tree),
            *(word for parent in parents for word in ("-p", parent)),
            stdin=message or own_message,
            env=env,
        )

    @cached_property
    def _has_identity(self) -> bool:
        return git.ask(self._key, "var", "GIT_COMMITTER_IDENT") is not None

    @cached_property
    def _signing(self) -> list[str]:
        # commit-tree does not read the setting. What is thrown away is not worth a passphrase.
        wanted = git.ask(self._key, "config", "--type=bool", "commit.gpgSign") == "true"
        return ["-S"] if wanted and not self.bench.objects else []
