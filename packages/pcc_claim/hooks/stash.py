"""Keeping an agent from another's entry in the stash, which all worktrees share."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from pcc_claim.hooks.shell_lines import Command
from pcc_common.state import sessions, workspaces
from pcc_common.state.store import Store
from pcc_common.vcs import git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import snapshots

_TAKING = ("pop", "apply", "drop", "branch", "clear")


class Entry(NamedTuple):
    name: str
    subject: str
    owner: str | None
    """Whose it is, unless it may be the caller's own."""


def refusal(db: Store, commands: Iterable[Command]) -> str | None:
    """Return why COMMANDS may not run, if one of them would take another's entry."""
    pushed = 0
    for command in (found for each in commands if (found := each.git)):
        if command.words[:1] != ["stash"] or not (checkout := repos.find(command.directory)):
            continue
        verb, *rest = command.words[1:] or ["push"]
        if verb in ("push", "save") or verb.startswith("-"):
            # With nothing to put away it makes no entry, and a later pop takes another's.
            takes_all = not {"-u", "--include-untracked", "-a", "--all"}.isdisjoint(command.words)
            pushed += any(takes_all or change.tracked for change in snapshots.changes(checkout))
        elif verb in _TAKING:
            entries = [Entry("", "", None)] * pushed + _entries(db, checkout)
            if taken := next((e for e in _taken(verb, rest, entries) if e.owner), None):
                return _advice(verb, taken, entries[pushed:])
            pushed = max(0, pushed - (verb != "apply"))
    return None


def _taken(verb: str, rest: list[str], entries: list[Entry]) -> list[Entry]:
    if verb == "clear":
        return entries
    named = [word for word in rest if not word.startswith("-")][verb == "branch" :]
    if not named:
        return entries[:1]
    # An entry that is applied by name was chosen, and stays in the stash.
    number = None if verb == "apply" else re.fullmatch(r"(?:stash@\{)?(\d{1,9})\}?", named[0])
    return entries[int(number[1]) :][:1] if number else []


def _entries(db: Store, checkout: Checkout) -> list[Entry]:
    """List the stash. An entry belongs to the checkout that has the branch it was made on."""
    key = checkout.repo.key
    branches = {w.branch: w.name for w in workspaces.open_in(db, key) if w.path != checkout.path}
    detached = {}
    for other in repos.checkouts(checkout.repo):
        if other.path != checkout.path:
            there = [*sessions.live_in(db, key, other.path), workspaces.at(db, key, other.path)]
            owner = there[0].name if there[0] else other.path
            if other.branch:
                branches[other.branch] = owner
            elif checkout.branch:
                detached[git.commit(other.path, "HEAD")] = owner
    branches.pop(checkout.branch or "", None)
    entries = []
    for line in git.fields(checkout.path, "stash", "list", "-z", "--format=%gd%n%P%n%gs"):
        name, parents, subject = line.split("\n", 2)
        branch = subject.partition(":")[0].removeprefix("WIP on ").removeprefix("On ")
        whose = (
            detached.get(parents.split()[0]) if branch == "(no branch)" else branches.get(branch)
        )
        entries.append(Entry(name, subject, whose))
    return entries


def _advice(verb: str, taken: Entry, entries: list[Entry]) -> str:
    own = next((entry for entry in entries if not entry.owner), None)
    way_out = "You have no entry there. To put work aside, commit it on your branch."
    if own:
        again = {"clear": "drop", "branch": "branch NAME"}.get(verb, verb)
        way_out = f"Yours is {own.name} ({own.subject}): run `git stash {again} '{own.name}'`."
    return (
        f"All worktrees share one stash, and {taken.name} ({taken.subject}) belongs to "
        f"{taken.owner}. Nothing was run. {way_out}"
    )
