"""What a checkout holds that `git status` does not show."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pcc_common.system import files
from pcc_common.vcs import caches, git, repos
from pcc_common.vcs.repos import Checkout
from pcc_common.work import filters, snapshots
from pcc_session.checkout import worktrees

_MAGIC_PATHSPECS = {"GIT_LITERAL_PATHSPECS": "0"}
_VIRTUALENV_PARTS = (
    "bin etc include lib lib64 man share Include Lib Scripts "
    ".gitignore .lock CACHEDIR.TAG pyvenv.cfg"
)


class Entry(NamedTuple):
    tag: str
    mode: str
    blob: str


Index = Mapping[str, Entry]
_last_index: dict[str, tuple[bytes | None, Index]] = {}


def index(checkout: Checkout) -> Index:
    # A removal asks before each of its steps, and reading the file is much quicker than git.
    content = files.read(f"{checkout.git_dir}/index")
    if (known := _last_index.get(checkout.git_dir)) and known[0] == content:
        return known[1]
    entries = _list_index(checkout)
    _last_index.clear()
    if content == files.read(f"{checkout.git_dir}/index"):
        _last_index[checkout.git_dir] = content, entries
    return entries


def _list_index(checkout: Checkout) -> Index:
    rows = (row.partition("\t") for row in git.fields(checkout.path, "ls-files", "-z", "-s", "-v"))
    # Each is "TAG MODE BLOB STAGE", and only the blob's length varies.
    return {path: Entry(about[0], about[2:8], about[9:-2]) for about, _, path in rows}


def loose(top: str, tracked: Index, *, search_caches: bool = False) -> Iterator[str]:
    """Yield every path that git does not track, ignored or not, but for caches.

    A nested repository is one path. Reading the folder, rather than asking git, misses nothing.
    SEARCH_CACHES adds the repositories inside caches that hold work.
    """
    with_tracked = {path.rpartition("/")[0] for path in tracked}
    for folder in list(with_tracked):
        while (folder := os.path.dirname(folder)) not in with_tracked:
            with_tracked.add(folder)
    pending, dropped = [""], set[str]()
    while pending:
        folder = pending.pop()
        for entry in list(os.scandir(os.path.join(top, folder))):
            path = f"{folder}/{entry.name}" if folder else entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            is_tracked = path in tracked and (not is_folder or _is_submodule(tracked[path]))
            if is_tracked or path == ".git":
                continue
            if is_folder and path in with_tracked:
                pending.append(path)
            elif is_folder and os.path.lexists(f"{entry.path}/.git"):
                yield path
            elif is_folder and _is_virtualenv(entry):
                pending.append(path)
                dropped.update(os.path.join(path, part) for part in _VIRTUALENV_PARTS.split())
            elif path in dropped or caches.is_cache(entry.path):
                if search_caches and is_folder:
                    yield from (
                        os.path.relpath(p, top) for p in _repositories_with_work(entry.path)
                    )
            elif is_folder:
                pending.append(path)
            else:
                yield path


def _repositories_with_work(cache: str) -> Iterator[str]:
    """Yield the repositories under CACHE that cloning again would not bring back."""
    unpushed = ("rev-list", "-1", "--all", "--not", "--remotes", "--")
    for folder, below, present in os.walk(cache):
        if ".git" in below or (".git" in present and os.path.getsize(f"{folder}/.git")):
            questions = (unpushed, ("status", "--porcelain"))
            # One that git cannot answer for is kept.
            if any(git.ask(folder, "--git-dir=.git", *words) != "" for words in questions):
                below.clear()
                yield folder


def has_hidden_edits(checkout: Checkout) -> bool:
    """Whether `hidden_edits` finds any. The index is parsed only if some file in it is marked."""
    tags = b"\0" + git.run(checkout.path, "ls-files", "-z", "-v").stdout
    is_any_marked = tags.count(b"\0H ") < tags.count(b"\0") - 1
    return is_any_marked and bool(hidden_edits(checkout, index(checkout)))


def hidden_edits(checkout: Checkout, tracked: Index) -> list[str]:
    """Return the edited files that are marked assume-unchanged or skip-worktree."""
    marked = (path for path, entry in tracked.items() if entry.tag == "S" or entry.tag.islower())
    paths = [p for p in marked if tracked[p].mode[1] == "0" and snapshots.is_file(checkout, p)]
    edited = []
    for start in range(0, len(paths), 200):
        batch = paths[start : start + 200]
        blobs = git.text(checkout.path, "hash-object", "--", *batch).split()
        edited += [
            path for path, blob in zip(batch, blobs, strict=True) if blob != tracked[path].blob
        ]
    return edited


def filtered_edits(checkout: Checkout) -> Iterator[str]:
    """Yield the files with more than a clean filter lets git see, such as cell outputs."""
    lossy = (":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)")
    untouched = worktrees.filling_time(checkout)
    for path in git.fields(checkout.path, "ls-files", "-z", "--", *lossy, env=_MAGIC_PATHSPECS):
        full = os.path.join(checkout.path, path)
        if os.path.isfile(full) and os.lstat(full).st_ctime_ns not in untouched:
            again = git.run(checkout.path, "cat-file", "--filters", f":0:{path}", check=False)
            if again.returncode or again.stdout != files.read(full):
                yield path


def submodules(checkout: Checkout, tracked: Index) -> list[str]:
    """Return the folders of submodules that hold anything."""
    folders = {p: f"{checkout.path}/{p}" for p, entry in tracked.items() if _is_submodule(entry)}
    real = (
        p for p, full in folders.items() if os.path.realpath(full) == full and os.path.isdir(full)
    )
    return [path for path in real if os.listdir(folders[path])]


def has_unpushed_submodule(checkout: Checkout, tracked: Index, *also: str) -> bool:
    """Whether a submodule has commits of its own, which would go with the worktree."""
    git_dirs = {found.git_dir for found in _submodule_checkouts(checkout, tracked) if found}
    for folder, below, present in os.walk(os.path.join(checkout.git_dir, "modules")):
        if "HEAD" in present and "objects" in below:
            git_dirs.add(folder)
            below[:] = [name for name in below if name == "modules"]
    own = ("HEAD", "--branches", "--glob=refs/stas[h]", *also, "--not", "--remotes", "FETCH_HEAD")
    listing = ("--git-dir=.", "--work-tree=.", "rev-list", "-1", "--ignore-missing", *own, "--")
    return any(git.text(git_dir, *listing) for git_dir in git_dirs)


def submodules_are_pristine(checkout: Checkout, tracked: Index) -> bool:
    """Whether cloning them again would bring back all that is in them."""
    for found in _submodule_checkouts(checkout, tracked):
        if not found or git.text(found.path, "status", "--porcelain", "-uno"):
            return False
        inside = index(found)
        if any(loose(found.path, inside, search_caches=True)) or hidden_edits(found, inside):
            return False
        if filters.lossy(found, inside):
            return False
    # `submodule update` leaves a commit that was made on a detached HEAD to the reflog.
    return not has_unpushed_submodule(checkout, tracked, "--reflog")


def _submodule_checkouts(checkout: Checkout, tracked: Index) -> Iterator[Checkout | None]:
    """Yield each submodule's checkout, nested ones too, or None where git does not know one."""
    for path in submodules(checkout, tracked):
        yield (found := repos.at(os.path.join(checkout.path, path)))
        if found:
            yield from _submodule_checkouts(found, index(found))


def _is_virtualenv(folder: os.DirEntry[str]) -> bool:
    """Whether FOLDER is a virtualenv, which may also hold pip's editable clones or own files."""
    return folder.name not in caches.NAMES and os.path.isfile(f"{folder.path}/pyvenv.cfg")


def _is_submodule(entry: Entry) -> bool:
    return entry.mode == "160000"
