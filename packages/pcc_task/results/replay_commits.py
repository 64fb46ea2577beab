"""Making the box's commits again on the real base.

The box's repository starts from the files that were sent, which need not be all of them, nor be as
git stores them. So only each commit's difference from that start is taken, and a file that was
withheld is not a deletion.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common.errors import PccError
from pcc_common.vcs import git
from pcc_task.masking import Secrets
from pcc_task.planning.plans import APM
from pcc_task.results.quarantine import ABSENT, GITLINK, Change, Quarantine

_COMMITS_LIMIT = 5000
_REWRITING = ("filter", "ident", "working-tree-encoding")


class Result(NamedTuple):
    tip: str
    others: dict[str, str]
    """The agent's other branches, and its stash."""
    changes: list[Change]
    """From the base to the tip."""
    ignored: list[Change]
    in_submodules: list[Change]
    """Neither of these two kinds can be committed here."""
    unseen: list[str]
    """Changed, though the agent was not given them."""
    leaks: list[tuple[str, str]]
    """A secret's name, and where it is."""


class CommitReplay:
    def __init__(
        self, held: Quarantine, base: str, box_base: str, carried: tuple[str, ...]
    ) -> None:
        self._held, self._base, self._box_base, self._carried = held, base, box_base, carried
        rows = (
            row.split("\t", 1) for row in held.text("ls-tree", "-r", "-z", base).split("\0")[:-1]
        )
        self._entries = {path: about.split() for about, path in rows}
        self._submodules = tuple(f"{p}/" for p, row in self._entries.items() if row[0] == GITLINK)
        self._with_returns: set[str] = set()
        self._cleaned: dict[tuple[str, str], str] = {}

    def of(self, tips: dict[str, str], secrets: Secrets, history: Sequence[str] = ()) -> Result:
        """Make the commits up to TIPS again. HISTORY is the real commits that the box was given."""
        held, head = self._held, tips["HEAD"]
        listing = ("rev-list", "--reverse", "--topo-order", "--parents")
        found = held.text(*listing, *tips.values(), "--not", self._box_base, *history).splitlines()
        if len(found) > _COMMITS_LIMIT:
            raise PccError(f"the box has more than {_COMMITS_LIMIT:,} new commits.")
        parents = {line.split()[0]: line.split()[1:] for line in found}
        changes = {commit: held.changes(self._box_base, commit) for commit in parents}
        everything = {change for listed in changes.values() for change in listed}
        leaks = self._scan(list(parents), everything, secrets)
        ignored = self._ignored({change.path for change in everything})
        # A filter such as LFS keeps a copy of what it is given.
        self._clean(set() if leaks else everything)

        # The agent may have merged, or rebased onto, a commit of the real history.
        outside = {old for olds in parents.values() for old in olds} - {*parents, self._box_base}
        made = {commit: commit for commit in outside} if history else {}
        trees = {c: held.text("rev-parse", f"{c}^{{tree}}") for c in (self._base, *made)}
        for commit, olds in parents.items():
            news = list(dict.fromkeys(made.get(old, self._base) for old in olds)) or [self._base]
            tree = self._tree([change for change in changes[commit] if change.path not in ignored])
            is_empty = len(news) == 1 and trees[news[0]] == tree
            made[commit] = news[0] if is_empty else self._commit(commit, tree, news)
            trees[made[commit]] = tree

        tip, last = made.get(head, self._base), changes.get(head, [])
        final = held.changes(self._base, tip)
        seen = {change.path for change in last if change.old_mode != ABSENT}
        others = {name: made.get(commit, tip) for name, commit in tips.items()}
        return Result(
            tip,
            {name: commit for name, commit in others.items() if commit not in (tip, self._base)},
            final,
            [change for change in last if change.path in ignored],
            [change for change in last if self._in_submodule(change)],
            [c.path for c in final if c.old_mode != ABSENT and c.path not in seen],
            leaks,
        )

    def _in_submodule(self, change: Change) -> bool:
        return change.path.startswith(self._submodules)

    def _scan(
        self, commits: list[str], changes: set[Change], secrets: Secrets
    ) -> list[tuple[str, str]]:
        """Find the secrets that were not there before the task, in any commit."""
        blobs = {change.blob for change in changes if change.mode not in (ABSENT, GITLINK)}
        found = self._secrets_in([*commits, *blobs], secrets)
        suspect = [change for change in changes if change.blob in found]
        olds = {
            c.path: row[2]
            for c in suspect
            if (row := self._entries.get(c.path)) and row[1] == "blob"
        }
        before = self._secrets_in(list(olds.values()), secrets) if olds else {}
        leaks = {(name, "a commit message") for c in commits for name in found.get(c, ())}
        for change in changes:
            known = before.get(olds.get(change.path, ""), set())
            names = found.get(change.blob, set()) - known
            if change.old_mode == ABSENT:
                names |= secrets.named_in(os.fsencode(change.path))
            leaks |= {(name, change.path) for name in names}
        return sorted(leaks)

    def _secrets_in(self, objects: list[str], secrets: Secrets) -> dict[str, set[str]]:
        found: dict[str, set[str]] = {}
        for name, piece in self._held.contents(objects, secrets.longest):
            if b"\r" in piece:
                self._with_returns.add(name)
            if names := secrets.named_in(piece):
                found.setdefault(name, set()).update(names)
        return found

    def _ignored(self, paths: set[str]) -> set[str]:
        """Return the carried files and new memory logs that the user keeps out of git."""
        asked = [path for path in paths if path in self._carried or path.startswith(f"{APM}/")]
        return ignored_among(self._held.directory, asked)

    def _clean(self, changes: set[Change]) -> None:
        """Convert line ends and run the user's own filters, as `git add` would have."""
        held = self._held
        regular = [c for c in changes if c.mode.startswith("100") and not self._in_submodule(c)]
        if not regular:
            return
        held.stage(self._base, [])
        listing = os.fsencode("".join({f"{change.path}\0" for change in regular}))
        words = held.text("check-attr", "-z", "--stdin", *_REWRITING, stdin=listing).split("\0")
        values = zip(words[::3], words[2::3], strict=False)
        rewritten = {path for path, value in values if value not in ("unspecified", "unset")}
        for change in regular:
            # git leaves the line ends of a file alone if it was committed as it is checked out.
            as_stored = self._entries.get(change.path, [""])[-1] == change.old_blob
            if change.path in rewritten or (change.blob in self._with_returns and not as_stored):
                self._cleaned[change.blob, change.path] = held.cleaned(change.blob, change.path)

    def _tree(self, changes: list[Change]) -> str:
        kept = (c for c in changes if c.mode != GITLINK and not self._in_submodule(c))
        self._held.stage(
            self._base, (c._replace(blob=self._cleaned.get((c.blob, c.path), c.blob)) for c in kept)
        )
        return self._held.text("write-tree")

    def _commit(self, original: str, tree: str, parents: list[str]) -> str:
        head, _, message = self._held.git("cat-file", "commit", original).partition(b"\n\n")
        kept = [
            x for x in head.split(b"\n") if x.startswith((b"author ", b"committer ", b"encoding "))
        ]
        links = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        text = b"\n".join([*map(str.encode, links), *kept, b"", message])
        return self._held.text("hash-object", "-w", "-t", "commit", "--stdin", stdin=text)


def ignored_among(directory: str, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    # Without ./ a name that starts with a colon would be taken for magic.
    listing = os.fsencode("".join(f"./{path}\0" for path in paths))
    done = git.run(directory, "check-ignore", "-z", "--stdin", stdin=listing, check=False)
    return {path.removeprefix("./") for path in os.fsdecode(done.stdout).split("\0")[:-1]}
