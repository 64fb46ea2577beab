"""Rebasing in memory. It makes commits, and moves no ref and no file."""

import os
import re
from functools import cached_property

from pcc_common.errors import Refused
from pcc_common.system import log
from pcc_common.vcs import git
from pcc_common.work import merged
from pcc_merge import history, squash_message, trial_merge
from pcc_merge.memory_repo import Workbench
from pcc_merge.trial_merge import Conflict, PathTest, Trial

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
    """Copies commits onto another, as `git rebase` would."""

    def __init__(
        self,
        bench: Workbench,
        *,
        resolve: bool,
        copies: Copies | None = None,
        regenerated: PathTest = trial_merge.no_path,
        directory: str | None = None,
    ) -> None:
        """A REGENERATED file that conflicts keeps the target's version, to be made again.

        DIRECTORY is the checkout whose git config says who commits and how that is signed.
        """
        self.bench = bench
        self._regenerated = regenerated
        self._directory = directory or bench.repo.key
        self.settled: list[Conflict] = []
        self.rewritten: dict[str, str] = {}
        """What each commit became. One that was dropped has the commit before it."""
        self.copied: dict[str, str] = {}
        """The commits that live on under another id, oldest first: see `rewriting.finish`."""
        self._resolve = resolve
        self._copies = {} if copies is None else copies
        self._key = bench.repo.key

    @property
    def settled_paths(self) -> list[str]:
        return sorted({conflict.path for conflict in self.settled})

    def branch(self, tip: str, onto: str, landed: list[str]) -> str:
        """Return the new tip, which is ONTO itself if the branch has nothing to add."""
        end = self._branch(tip, onto, landed)
        return self._signed(end, onto) if self._signing else end

    def _branch(self, tip: str, onto: str, landed: list[str]) -> str:
        fork = git.ask(self._key, "merge-base", tip, onto)
        if fork is None:
            raise Refused("it has no history in common with its target.")
        if fork == onto and not landed:
            return tip
        listing = ("rev-list", "--reverse", "--topo-order", "--parents", tip, "--not", onto)
        rows = [row.split() for row in self.bench.text(*listing, *landed).splitlines()]
        if all(len(row) == 2 for row in rows):
            return self._line(rows, onto)
        if fork == onto:
            return tip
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
        self.rewritten, self.copied = {}, {}
        return self._commit(tree, [onto, tip], like=tip, message=b"Merge with the target\n")

    def squash(self, tip: str, onto: str, landed: list[str]) -> str:
        try:
            end = self._branch(tip, onto, landed)
            tree, landed = self.bench.tree_of(end), []
        except Stuck:  # A later commit may take back what conflicts.
            self.settled, self.rewritten, self.copied = [], {}, {}
            end, tree = tip, self._whole(tip, onto, landed)
        if tree == self.bench.tree_of(onto):
            return onto
        listing = ("rev-list", "--reverse", "--no-merges", end, "--not", onto, *landed)
        commits = self.bench.text(*listing).split() or [end]
        messages = [raw.partition(b"\n\n")[2].strip() for raw in self.bench.read(commits)]
        one = self._commit(tree, [onto], like=commits[0], message=squash_message.combine(messages))
        self._follow(dict.fromkeys(commits, one))
        return one

    def change(self, what: str, base: str, commit: str, onto_tree: str) -> str:
        """Return the tree ONTO_TREE with what COMMIT changes in its parent BASE."""
        trial = trial_merge.merge_from(self.bench, base, onto_tree, commit, self._regenerated)
        return self._accept(what, trial)

    def _whole(self, tip: str, onto: str, landed: list[str]) -> str:
        target = history.grafted(self.bench, onto, landed)
        trial = trial_merge.merge(self.bench, target, tip, keeps_ours=self._regenerated)
        return self._accept("the branch", trial)

    def _line(self, rows: list[list[str]], onto: str, *, search: bool = True) -> str:
        head, tree = onto, self.bench.tree_of(onto)
        for index, (commit, parent) in enumerate(rows):
            trial = trial_merge.merge_from(self.bench, parent, tree, commit, self._regenerated)
            if trial.conflicts and search:
                search = False
                if done := self._already_there(rows, index, onto):
                    self.rewritten, self.copied = {row[0]: onto for row in rows[:done]}, {}
                    return self._line(rows[done:], onto, search=False)
            new_tree = self._accept(f"commit {commit[:10]}", trial)
            if parent == head:
                head = commit
            elif new_tree != tree or not self.bench.changed(parent, commit):
                if (commit, head) not in self._copies:
                    self._copies[commit, head] = self._commit(new_tree, [head], like=commit)
                head = self.copied[commit] = self._copies[commit, head]
            tree, self.rewritten[commit] = new_tree, head
        return head

    def _already_there(self, rows: list[list[str]], first: int, onto: str) -> int:
        """Count the commits that were squashed or rebased into ONTO with no record of it."""
        counts = range(len(rows), first, -1)[:_SEARCHED_FOR_A_SQUASH]
        return next((n for n in counts if merged.find(self.bench.repo, rows[n - 1][0], onto)), 0)

    def _signed(self, end: str, onto: str) -> str:
        """Sign the commits that needed no copy and have no signature, as a task's have none."""
        listing = ("rev-list", "--reverse", "--topo-order", "--parents", end, "--not", onto)
        rows = [row.split() for row in self.bench.text(*listing).splitlines()]
        signed: dict[str, str] = {}
        for (commit, *parents), raw in zip(
            rows, self.bench.read([r[0] for r in rows]), strict=True
        ):
            if b"\ngpgsig" not in raw.partition(b"\n\n")[0] or signed.keys() & parents:
                moved = [signed.get(parent, parent) for parent in parents]
                signed[commit] = self._commit(f"{commit}^{{tree}}", moved, like=commit)
        self._follow(signed)
        return signed.get(end, end)

    def _follow(self, replaced: dict[str, str]) -> None:
        """Note that commits, which may be copies already, have been replaced."""
        copies = set(self.copied.values())
        originals = {old: new for old, new in replaced.items() if old not in copies}
        self.copied = originals | {old: replaced.get(c, c) for old, c in self.copied.items()}
        self.rewritten = {old: replaced.get(c, c) for old, c in self.rewritten.items()} | originals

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
        try:
            return git.text(
                self._directory,
                *("-c", f"i18n.commitEncoding={encoding[1] if encoding else 'UTF-8'}"),
                *("commit-tree", *self._signing, tree),
                *(word for parent in parents for word in ("-p", parent)),
                stdin=message or own_message,
                env=env | self.bench.objects,
            )
        except git.GitError as error:
            if not self._signing or error.disk_is_full:
                raise
            raise Refused(
                f"its commits could not be signed: {str(error).rstrip('.')}. "
                "Unlock your signing key or unset commit.gpgSign, then try again."
            ) from None

    @cached_property
    def _has_identity(self) -> bool:
        return git.ask(self._directory, "var", "GIT_COMMITTER_IDENT") is not None

    @cached_property
    def _signing(self) -> list[str]:
        # commit-tree does not read the setting. What is thrown away is not worth a passphrase.
        wanted = git.ask(self._directory, "config", "--type=bool", "commit.gpgSign") == "true"
        return ["-S"] if wanted and not self.bench.objects else []
