"""What a claim is on: a file, a folder or a glob, relative to the top of any checkout."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pcc_claim.globs import Glob

FILE, FOLDER, GLOB = "file", "folder", "glob"


class Pattern:
    __slots__ = ("_pieces", "key", "kind", "path", "stem")

    def __init__(self, kind: str, path: str, key: str, stem: str) -> None:
        self.kind = kind
        self.path = path
        """As it is shown."""
        self.key = key
        """The one spelling by which it is compared."""
        self.stem = stem
        """The part of the key before any wildcard: all that it matches is this or lies under it."""
        self._pieces = _plain_pieces(key) if kind == GLOB else None

    def overlaps(self, other: "Pattern") -> bool:
        if self._rules_out(other) or other._rules_out(self):
            return False
        if not (_is_under(self.stem, other.stem) or _is_under(other.stem, self.stem)):
            return False
        if GLOB not in (self.kind, other.kind):
            # Even for two files: git cannot hold both `a` and `a/b`.
            return True
        from pcc_claim import globs

        return globs.overlap(self._globs(), other._globs())

    def includes(self, other: "Pattern") -> bool:
        """Whether to name this is to name OTHER too."""
        if self.kind == FOLDER:
            return _is_under(other.stem, self.stem)
        if self.key == other.key:
            return True
        return self.kind == GLOB and other.kind == FILE and self.overlaps(other)

    def _rules_out(self, other: "Pattern") -> bool:
        """Whether a file lacks some of a glob's plain text, which quickly rules most pairs out."""
        if not (pieces := self._pieces) or other.kind != FILE:
            return False
        return not other.key.endswith(pieces[-1]) or not all(map(other.key.__contains__, pieces))

    def _globs(self) -> tuple["Glob", ...]:
        from pcc_claim import globs

        if self.kind == FILE:
            return (globs.literal(self.key),)
        return globs.parse(self.key if self.kind == GLOB else globs.escape(self.key) + "/")


def stems_above(key: str) -> list[str]:
    """KEY itself, and each folder that holds it."""
    names = key.split("/")
    return ["/".join(names[:depth]) for depth in range(len(names) + 1)] if key else [""]


def _plain_pieces(glob: str) -> list[str] | None:
    """Return the text between a glob's wildcards, if they are all of the simple kinds."""
    if "[" in glob or "{" in glob or "\\" in glob:
        return None
    *inner, last = glob.replace("?", "*").replace("/", "*").split("*")
    return [*filter(None, inner), last]


def _is_under(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")
