"""A pull: list the far side, hash what is in doubt, and fetch what differs."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pcc_common import errors, places
from pcc_common.errors import PccError, UsageError
from pcc_common.system import files
from pcc_sync import names, progress, versions
from pcc_sync.ledger import Ledger
from pcc_sync.local.patterns import Patterns
from pcc_sync.pull import fetching
from pcc_sync.pull.destination import Destination, PlantedLinks
from pcc_sync.pull.pull_conflicts import Settler
from pcc_sync.remote import remote_side
from pcc_sync.remote.remote_side import Far
from pcc_sync.report import Report
from pcc_sync.versions import Stamp

_UNKNOWN = "not fetched"


class Limits(NamedTuple):
    files: int
    size: int


class Pull:
    def __init__(
        self,
        side: Far,
        dest: str,
        exclude: Patterns,
        limits: Limits,
        report: Report,
        packed: tuple[str, ...],
    ) -> None:
        """PACKED has the kinds of source, of "folder" and "file", that arrive as a tar.gz."""
        self.side = side
        self.exclude = exclude
        self.limits = limits
        self.report = report
        self.stamps = side.survey_all(limits.files)
        self.archive = side.greeting.kind in packed
        if side.greeting.kind not in ("folder", "file"):
            raise UsageError(
                f"there is no folder or file {side.path} on the far side. Check the path.",
                code="not_found",
            )
        self.scratch = os.path.join(places.folder("sync"), f"{side.lock_key}.part")
        self.settler, self.single = self._aim(dest)
        self.folders: dict[str, Stamp] = {}
        self.files: dict[str, Stamp] = {}
        self._contents: dict[str, str] = {}
        self._sort_out()

    def _aim(self, dest: str) -> tuple[Settler, str | None]:
        """Decide where to write, and return that with the file's name if only one is pulled."""
        source, links, single = self.side.greeting.path, PlantedLinks(), None
        folder, last = os.path.split(source)
        # A name that the far side resolved is not ours to use.
        if names.is_plain(given := os.path.basename(os.path.normpath(self.side.path))):
            last = given
        self.top = last if names.is_plain(last) and not names.is_git(last) else "root"
        if self.archive or self.side.greeting.kind == "file":
            if os.path.isdir(dest) or dest.endswith("/"):
                dest = os.path.join(dest, self.top + ".tar.gz" * self.archive)
            if os.path.exists(dest) and not os.path.isfile(dest):
                raise UsageError(f"{dest} is not a plain file. Name one to write.")
            dest, single = os.path.split(dest)
        destination = Destination(root := links.resolve(dest))
        if destination.is_forbidden(single or "") or not names.is_plain(single or "-"):
            raise UsageError(f"{root} is in a .git, which is never written. Name another place.")
        if os.path.exists(root) and not os.path.isdir(root):
            raise UsageError(f"{root} is a file. Name a folder to pull into, or give --archive.")
        if single is None and self.side.transport.is_local and files.is_within(root, source):
            raise UsageError(f"{root} is inside what is pulled. Name a folder outside it.")
        near = destination.path(single) if single else root
        self.report.source, self.report.destination = source, near
        if single == os.path.basename(source):
            near, source = root, folder
        ledger = Ledger(self.side.transport.words, near, source)
        return Settler(destination, ledger, links, self.report), single

    def _sort_out(self) -> None:
        if self.side.greeting.kind == "file":
            is_sound = [stamp[:1] for stamp in self.stamps.values()] == ["-"]
            is_sound = is_sound and not names.folders_of(self.stamps)
        else:
            kinds = (self.stamps.get(name, "")[:1] for name in names.folders_of(self.stamps))
            is_sound = all(kind == "d" for kind in kinds)
        if not is_sound:
            raise PccError(
                "the far side listed files under something that is no folder. "
                "Nothing was written; do not trust that side.",
                code="unsafe",
            )
        forbidden = names.is_git if self.single else self.settler.destination.is_forbidden
        shut, left_out = set(), {}
        for name, text in sorted(self.stamps.items()):
            stamp = remote_side.stamp(text)
            shown = f"{name}/" if text[0] == "d" else name
            if names.parent(name) in shut:
                shut.add(name)
            elif forbidden(name):
                shut.add(name)
                self.report.note(shown, "refused", reason="git")
            elif self.exclude.match(shown) or text[0] not in "-ld":
                shut.add(name)
                left_out[shown] = "pattern" if text[0] in "-ld" else "special"
            else:
                (self.folders if text[0] == "d" else self.files)[name] = stamp
        self.report.left_out(left_out)

    def run(self, *, delete: bool) -> None:
        try:
            self._clear_scratch()
            if self.archive:
                self._pull_archive()
            else:
                self._pull_files(delete and not self.single)
        except (PccError, OSError) as error:
            self.report.error = errors.explain(error)
        finally:
            self._clear_scratch()
            if not self.report.dry_run:
                self.settler.ledger.save()
                self.settler.links.save()

    def _pull_files(self, delete: bool) -> None:
        wanted = self._compare()
        size = self._within_limit(wanted)
        if self.report.dry_run:
            for name, stamp in wanted.items():
                if self.settler.judge(self.single or name, self._known(name)) == "conflict":
                    self.report.note(self.single or name, "conflict")
                self.report.carried(self.single or name, "received", stamp.size)
        else:
            os.makedirs(self.settler.destination.root, exist_ok=True)
            for name, stamp in self.folders.items():
                self.settler.settle_folder(name, stamp.mode)
            if wanted:
                with progress.bar("Pulling", size) as advance:
                    fetching.fetch(
                        self.side, wanted, self.limits.size, lambda it: self._take(it, advance)
                    )
        if delete:
            self._delete()

    def _within_limit(self, wanted: dict[str, Stamp]) -> int:
        if (size := sum(stamp.size for stamp in wanted.values())) > self.limits.size:
            raise fetching.too_large(self.limits.size)
        return size

    def _compare(self) -> dict[str, Stamp]:
        """Settle all that needs no fetching, and return the rest."""
        in_doubt = {
            name: stamp.text[0]
            for name, stamp in self.files.items()
            if self._known(name) == _UNKNOWN and self._worth_hashing(self.single or name, stamp)
        }
        if in_doubt:
            self._contents, _ = self.side.contents(in_doubt)
        now = self.side.greeting.now
        return {
            name: stamp
            for name, stamp in self.files.items()
            if (theirs := self._known(name)) == _UNKNOWN
            or not self.settler.settle_in_place(self.single or name, theirs, stamp.settled(now))
        }

    def _worth_hashing(self, name: str, stamp: Stamp) -> bool:
        status = self.settler.destination.status(name)
        if not status:
            return bool(self.settler.destination.obstacle(name))
        return status.st_size == stamp.size or not self.settler.is_unchanged(name)

    def _known(self, name: str) -> str:
        """Return the remote version of NAME."""
        stamp, entry = self.files[name], self.settler.ledger.get(self.single or name)
        if stamp.text == entry.stamp:
            return entry.version
        if (content := self._contents.get(name)) is None:
            return _UNKNOWN
        return content if stamp.text[0] == "l" else versions.of_file(stamp.mode, content)

    def _take(self, arrival: fetching.Arrival, advance: Callable[[int], None]) -> None:
        if arrival.target is not None:
            os.symlink(arrival.target, self.scratch)
            version = versions.of_link(arrival.target)
        else:
            digest = hashlib.sha256()
            with open(self.scratch, "xb") as file:
                for chunk in arrival.chunks():
                    digest.update(chunk)
                    file.write(chunk)
                    advance(len(chunk))
            os.chmod(self.scratch, arrival.mode)
            os.utime(self.scratch, (arrival.mtime, arrival.mtime))
            version = versions.of_file(arrival.mode, digest.hexdigest())
        stamp = self.files[arrival.name].settled(self.side.greeting.now)
        self.settler.settle(self.single or arrival.name, self.scratch, version, stamp, arrival.size)
        self._clear_scratch()

    def _delete(self) -> None:
        destination = self.settler.destination
        gone = sorted(
            name
            for name in self.settler.ledger.rows.keys() - self.stamps.keys()
            if not self.exclude.match(name) and not destination.is_forbidden(name)
        )
        for name in gone:
            self.settler.delete(name)
        if not self.report.dry_run:
            for folder in sorted(names.folders_of(gone) - self.stamps.keys(), reverse=True):
                destination.remove_if_empty(folder)

    def _pull_archive(self) -> None:
        from pcc_sync.pull import archiving

        assert self.single
        size = self._within_limit(self.files)
        if not self.report.dry_run:
            top = self.top if self.side.greeting.kind == "folder" else ""
            with progress.bar("Pulling", size) as advance:
                archiving.write(
                    self.scratch,
                    self.side,
                    top,
                    self.folders,
                    self.files,
                    self.limits.size,
                    advance,
                )
            os.makedirs(self.settler.destination.root, exist_ok=True)
            version = versions.read(self.scratch, os.lstat(self.scratch))
            self.settler.settle(self.single, self.scratch, version, "", size)
        self.report.files, self.report.bytes, self.report.unchanged = len(self.files), size, 0

    def _clear_scratch(self) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self.scratch)
