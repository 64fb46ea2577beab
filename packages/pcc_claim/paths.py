"""From a path as someone spelled it to the one key by which claims know it."""

import os
from functools import cache, cached_property

from pcc_claim.patterns import FILE, FOLDER, GLOB, Pattern
from pcc_common.errors import UsageError
from pcc_common.system import files
from pcc_common.vcs import repos
from pcc_common.vcs.repos import Checkout, Repo

LONGEST = 4096


class Paths:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self._checkout_at = cache(self._read_checkout_at)

    def file(self, relative: str) -> Pattern:
        """Return the pattern for a file as git names it, from the top: never a glob."""
        key = self._key(relative)
        return Pattern(FILE, relative, key, key)

    def spelled(self, text: str, directory: str) -> Pattern:
        """Return what a person means by TEXT in DIRECTORY. A name that exists is never a glob."""
        if len(text) > LONGEST:
            raise UsageError(f"{text[:80]!r}… is over {LONGEST:,} characters. Name a shorter path.")
        if not text or "\0" in text:
            raise UsageError(f"{text[:80]!r} is not a path. Name a file, a folder or a glob.")
        names = text.split("/")
        plain = 0
        while plain < len(names) and (
            not _has_wildcards(names[plain]) or self._exists(directory, names[: plain + 1])
        ):
            plain += 1
        head = "/".join(names[:plain]) or ("/" if text[0] == "/" else ".")
        if not (found := self.locate(os.path.join(directory, head))):
            raise UsageError(
                f"{text} is outside the repository's files. Name a path in {self.repo.root}, "
                "or another repository with -C.",
                code="outside_repository",
            )
        checkout, relative = found
        if plain < len(names):
            return self._glob(relative, names[plain:])
        if names[-1] in ("", ".") or os.path.isdir(os.path.join(checkout.path, relative)):
            key = self._key(relative)
            return Pattern(FOLDER, f"{relative or '.'}/", key, key)
        return self.file(relative)

    def locate(self, path: str) -> tuple[Checkout, str] | None:
        """Return the innermost of our checkouts that holds PATH, and the path within it."""
        folder, name = os.path.split(path)
        if found := self._locate_real(os.path.realpath(path)):
            return found
        # A link that leads out of the repository is still one of its files.
        if os.path.islink(path):
            return self._locate_real(os.path.join(os.path.realpath(folder), name))
        return None

    def _locate_real(self, path: str) -> tuple[Checkout, str] | None:
        top = path
        # Past a submodule or any other nested repository, up to one of our own checkouts.
        while not (found := self._checkout_at(top)):
            if top == "/":
                return None
            top = os.path.dirname(top)
        relative = path[len(top) :].lstrip("/")
        is_gits_own = ".git" in relative.split("/") or top == self.repo.key != self.repo.root
        return None if is_gits_own else (found, relative)

    def _read_checkout_at(self, top: str) -> Checkout | None:
        found = repos.at(top) if os.path.isdir(top) and not os.path.islink(top) else None
        return found if found and self._is_ours(found) else None

    def _is_ours(self, checkout: Checkout) -> bool:
        if checkout.repo.key == self.repo.key:
            return True
        # Where the file system ignores case, a real path keeps the case in which it was typed.
        return checkout.repo.key.lower() == self.repo.key.lower() and os.path.samefile(
            checkout.repo.key, self.repo.key
        )

    def _exists(self, directory: str, names: list[str]) -> bool:
        path = os.path.join(directory, "/".join(names))
        if os.path.lexists(path):
            return True
        if "*" in names[-1] or not (found := self.locate(path)):
            return False
        return any(os.path.lexists(os.path.join(c.path, found[1])) for c in self._checkouts)

    def _glob(self, folder: str, names: list[str]) -> Pattern:
        from pcc_claim import globs

        if ".." in names:
            raise UsageError(f"{'/'.join(names)} has `..` after a wildcard. Spell it without.")
        tail = "/".join(name for name in names if name not in ("", "."))
        tail += "/" if names[-1] in ("", ".") else ""
        key = self._key(os.path.join(globs.escape(folder), tail))
        globs.parse(key)  # What cannot be parsed must fail now, not in another's hook.
        return Pattern(GLOB, os.path.join(folder, tail), key, self._key(folder))

    def _key(self, text: str) -> str:
        text = text.casefold() if self._ignores_case else text
        if text.isascii():
            return text
        import unicodedata

        return unicodedata.normalize("NFC", text)

    @cached_property
    def _checkouts(self) -> list[Checkout]:
        return repos.checkouts(self.repo)

    @cached_property
    def _ignores_case(self) -> bool:
        """core.ignoreCase, without running git: a hook cannot afford to."""
        for path in (os.path.join(self.repo.key, "config"), os.path.expanduser("~/.gitconfig")):
            for line in reversed((files.read(path) or b"").lower().splitlines()):
                name, equals, value = line.split(b"#")[0].split(b";")[0].partition(b"=")
                if name.strip() == b"ignorecase":
                    return not equals or value.strip(b' \t"') in (b"true", b"yes", b"on", b"1")
        return False


def _has_wildcards(name: str) -> bool:
    return "*" in name or "?" in name or "[" in name or "{" in name
