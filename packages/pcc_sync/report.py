"""What a sync did, as records and as lines for a person."""

from collections import Counter
from collections.abc import Iterator, Mapping

from pcc_common import cli, errors, output
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.system import log, wording

_ROUTINE = ("sent", "received")
_NOTES = {
    "withheld": "looks like a secret; --include sends it",
    "replaced": "had changed on the far side",
    "kept": "changed since the last sync",
    "refused": "would be written into a .git",
}
_VERBS = {"list": "Would push", "push": "Pushed", "pull": "Pulled"}


class Report:
    def __init__(self, direction: str, *, dry_run: bool = False, verbose: bool = False) -> None:
        self.direction = direction
        self.dry_run = dry_run
        self.verbose = verbose or dry_run
        self.source = ""
        self.destination: str | None = None
        self.files = self.bytes = self.unchanged = 0
        self.error: PccError | None = None
        self._counts: Counter[str] = Counter()
        self._files: list[tuple[str, str, str | None, str | None]] = []

    def note(
        self, path: str, status: str, *, reason: str | None = None, copy: str | None = None
    ) -> None:
        self._counts[status] += 1
        if self.verbose or status not in _ROUTINE:
            self._files.append((path, status, reason, copy))

    def carried(self, path: str, status: str, size: int) -> None:
        self.files += 1
        self.bytes += size
        self.note(path, status)

    def left_out(self, reasons: Mapping[str, str], *, named: bool = True) -> None:
        for path, reason in sorted(reasons.items()):
            status = "withheld" if reason == "secret" else "excluded"
            if named and (self.verbose or status == "withheld" or not cli.for_person()):
                self.note(path, status, reason=reason)
            else:
                self._counts[status] += 1

    def answer(self) -> cli.Answer:
        return cli.Answer(self._records(), view=_line)

    def _records(self) -> Iterator[Record | PccError | int]:
        # The status comes first, so that it stands even if the reader goes away.
        if self.error or self._counts["conflict"] or self._counts["refused"]:
            yield self.error.status if self.error else errors.NO
        fields = ("type", "path", "status", "reason", "copy")
        yield from (dict(zip(fields, ("sync_file", *file), strict=True)) for file in self._files)
        yield self.error or {
            "type": "sync",
            "direction": self.direction,
            "source": self.source,
            "destination": self.destination,
            "files": self.files,
            "bytes": self.bytes,
            "unchanged": self.unchanged,
            "replaced": self._counts["replaced"],
            "deleted": self._counts["deleted"],
            "conflicts": self._counts["conflict"],
            "withheld": self._counts["withheld"],
            "excluded": self._counts["excluded"],
            "dry_run": self.dry_run,
        }


def _line(record: Record) -> str:
    if record["type"] == "sync":
        return _summary(record)
    path, status = record["path"], record["status"]
    if status == "listed":
        return log.printable(path)
    note = _NOTES.get(status) or record["reason"]
    if record["copy"]:
        note = f"the far version is in {record['copy']}"
    return log.printable(f"{status:<9} {path}" + (f"  ({note})" if note else ""))


def _summary(record: Record) -> str:
    verb = f"Would {record['direction']}" if record["dry_run"] else _VERBS[record["direction"]]
    files = wording.counted(record["files"], "file")
    counts = ("unchanged", "replaced", "deleted", "conflicts", "withheld", "excluded")
    rest = [f"{record[n]:,} {n.replace('conflicts', 'in conflict')}" for n in counts if record[n]]
    return ", ".join([f"{verb} {files} ({output.cell('bytes', record['bytes'])})", *rest]) + "."
