"""Which files of a local tree are pushed, and why the others are not."""

import os
import stat
from collections.abc import Iterator
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_common.vcs import caches, git, repos
from pcc_common.work import template_files
from pcc_sync import names, versions
from pcc_sync.local import listing, patterns, secrets
from pcc_sync.local.patterns import Patterns

# In a repository .gitignore says which of these are made by a program.
_BUILT = frozenset({".cache", ".nyc_output", ".venv", "build", "coverage", "dist", "htmlcov"})


class Rules(NamedTuple):
    include: Patterns
    exclude: Patterns


class Selection:
    """The files to push.

    It is made in two steps, so that the remote side can be listed during `examine`.
    """

    def __init__(self, source: str, rules: Rules) -> None:
        self.left_out: dict[str, str] = {}
        """The reason for each name. A folder's ends in a slash."""
        self.empty_folders: list[str] = []
        self._rules = rules
        self._names: list[str] = []
        self._untracked: list[str] = []
        if names.is_git(os.path.realpath(source)):
            raise UsageError(f"{source} is in a .git, which is never synced. Name the checkout.")
        self.is_folder = os.path.isdir(source)
        if self.is_folder:
            self.root = os.path.realpath(source)
            self._gather()
        elif os.path.isfile(source):
            self.root, name = os.path.split(os.path.realpath(source))
            self._names = [name]
            self.folders: set[str] = set()
        else:
            raise UsageError(f"there is no folder or file {source}. Check the path.")

    def examine(self) -> Iterator[tuple[str, os.stat_result]]:
        """Yield the selected files and links that exist, each with its status."""
        root = os.open(self.root, os.O_RDONLY)
        try:
            for name in self._names:
                try:
                    status = os.lstat(name, dir_fd=root)
                except (FileNotFoundError, NotADirectoryError):
                    continue
                if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                    yield name, status
                elif not stat.S_ISDIR(status.st_mode):
                    self.left_out[name] = "special"
        finally:
            os.close(root)

    def marks(self) -> dict[str, int]:
        mark = versions.mark
        return {name: mark(status) for name, status in self.examine()}

    def _gather(self) -> None:
        checkout = repos.find(self.root)
        if checkout and checkout.path != checkout.git_dir:
            self._list_repository("")
            if not self._names and git.ask(self.root, "check-ignore", ".") is not None:
                self._walk("")
        else:
            checkout = None
            self._walk("")
        self.folders = names.folders_of([*self._names, *(f"{f}/" for f in self.empty_folders)])
        # git's index may still list files under what has since become a link to somewhere else.
        if gone := {folder for folder in self.folders if not self._is_folder(folder)}:
            self.folders -= {*gone, *names.under(self.folders, gone)}
            self._names = sorted(set(self._names).difference(names.under(self._names, gone)))
        self._leave_out(checkout)

    def _is_folder(self, name: str) -> bool:
        try:
            return stat.S_ISDIR(os.lstat(f"{self.root}/{name}").st_mode)
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _leave_out(self, checkout: repos.Checkout | None) -> None:
        everything = [*self._names, *(f"{folder}/" for folder in self.empty_folders)]
        reasons = dict.fromkeys(filter(secrets.looks_secret, self._untracked), "secret")
        reasons |= {name: "conflict" for name in self._untracked if names.CONFLICT in name}
        if checkout and files.is_within(self.root, checkout.path):
            lead = f"{self.root}/".removeprefix(f"{checkout.path}/")
            made = [path for path in template_files.unchanged(checkout) if path.startswith(lead)]
            listed = set(self._names) if made else set()
            reasons |= {name: "template" for path in made if (name := path[len(lead) :]) in listed}
        reasons |= dict.fromkeys(patterns.ignored(self.root, self.folders, everything), "pattern")
        for name in self._rules.include.among(reasons):
            del reasons[name]
        reasons |= dict.fromkeys(self._rules.exclude.among(everything), "pattern")
        reasons |= dict.fromkeys(filter(names.is_git, self._untracked), "special")
        if reasons:
            self.left_out |= reasons
            kept = [name for name in everything if name not in reasons]
            self.folders &= names.folders_of(kept)
            self._names = [name for name in self._names if name not in reasons]
            self.empty_folders = [f for f in self.empty_folders if f"{f}/" not in reasons]

    def _list_repository(self, folder: str) -> None:
        directory, lead = (f"{self.root}/{folder}", f"{folder}/") if folder else (self.root, "")
        found = listing.of(directory)
        tracked, submodules = found.tracked()
        self._names += [lead + name for name in tracked] if lead else tracked
        inner = {lead + name for name in submodules}
        untracked = [lead + name for name in found.untracked()]
        if self._rules.include.lines:
            ignored = git.fields(directory, "ls-files", "-z", "-o", "-i", "--exclude-standard")
            untracked += sorted(self._rules.include.among(lead + name for name in ignored))
        for name in untracked:
            if name.endswith("/"):
                inner.add(name[:-1])
            else:
                self._add_untracked(name)
        for name in filter(self._is_folder, sorted(inner)):
            if repos.at(f"{self.root}/{name}"):
                self._list_repository(name)
            else:
                self._walk(name)

    def _walk(self, folder: str, cache: bool = False) -> None:
        """Add what lies under FOLDER. In a CACHE, only what --include asks for is taken."""
        entries = sorted(os.scandir(f"{self.root}/{folder}"), key=lambda entry: entry.name)
        if folder and not entries and not cache:
            self.empty_folders.append(folder)
        include = self._rules.include
        for entry in entries:
            name = names.join(folder, entry.name)
            if entry.name == ".git":
                continue
            if not entry.is_dir(follow_symlinks=False):
                if include.match(name) or not (cache or entry.name in caches.NAMES):
                    self._add_untracked(name)
                elif not cache:
                    self.left_out[name] = "cache"
            elif not cache and (entry.name in _BUILT or caches.is_cache(entry.path)):
                if not include.match(f"{name}/"):
                    self.left_out[f"{name}/"] = "cache"
                if include.lines:
                    self._walk(name, cache=True)
            elif not cache and (inner := repos.at(entry.path)) and inner.git_dir != inner.path:
                self._list_repository(name)
            else:
                self._walk(name, cache)

    def _add_untracked(self, name: str) -> None:
        self._names.append(name)
        self._untracked.append(name)
