"""A push: look at the far side, plan, and send one archive that carries the plan with it."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator

from pcc_common import errors
from pcc_common.errors import PccError, UsageError
from pcc_common.system import files
from pcc_sync import names, progress
from pcc_sync.background import Background
from pcc_sync.ledger import Entry, Ledger
from pcc_sync.local.selection import Selection
from pcc_sync.push import packing
from pcc_sync.push.push_plan import Plan
from pcc_sync.remote import remote_side
from pcc_sync.remote.remote_side import Far, Stamps
from pcc_sync.remote.transport import Broken
from pcc_sync.report import Report


def push(selection: Selection, side: Far, report: Report, *, delete: bool) -> None:
    _check_destination(selection, side)
    marking = Background(selection.marks)
    with side.survey(["", *sorted(selection.folders)], make=not report.dry_run) as listing:
        ledger = Ledger(side.transport.words, selection.root, side.greeting.path)
        stamps = listing()
    marks = marking.result()
    if side.greeting.kind == "file":
        raise UsageError(f"{side.path} is a file on the far side. Name a folder to push into.")
    plan = Plan(selection, marks, stamps, ledger)
    plan.make(side, delete=delete and selection.is_folder)

    report.source, report.destination = selection.root, side.greeting.path
    report.unchanged = len(marks) - len(plan.send)
    report.left_out(selection.left_out)
    for name in plan.kept:
        report.note(name, "kept")
    delivery = Delivery(plan, side, report)
    if report.dry_run:
        delivery.foretell()
        return
    try:
        delivery.deliver()
    finally:
        ledger.save()


def _check_destination(selection: Selection, side: Far) -> None:
    if names.is_git(side.path):
        raise UsageError(f"{side.path} is in a .git, which is never synced. Name the checkout.")
    if side.transport.is_local and selection.is_folder:
        path = os.path.join(side.transport.directory, os.path.expanduser(side.path))
        if files.is_within(os.path.realpath(path), selection.root):
            raise UsageError(f"{side.path} is inside what is pushed. Name a folder outside it.")


class Delivery:
    def __init__(self, plan: Plan, side: Far, report: Report) -> None:
        self.plan = plan
        self.side = side
        self.report = report
        there = {folder for folder in plan.folders if plan.stamps.get(folder, "").startswith("d")}
        wanted = [*plan.send, *(f"{folder}/" for folder in plan.selection.empty_folders)]
        self.new_folders = names.folders_of(wanted) - there
        self.files_in_the_way = sorted(plan.files_in_the_way & self.new_folders)
        self.overwritten = {name for name in plan.send if name in plan.stamps}
        self.copies = {
            name: names.conflict_copy(name, os.urandom(4).hex()) for name in plan.folders_in_the_way
        }

    def foretell(self) -> None:
        for name in sorted(self.plan.replaced):
            self.report.note(name, "replaced")
        for name in self.plan.delete:
            self.report.note(name, "deleted")
        for name, status in self.plan.send.items():
            self.report.carried(name, "sent", status.st_size)

    def deliver(self) -> None:
        plan = self.plan
        if not (plan.send or plan.delete or self.new_folders):
            return
        before = after = None
        with progress.bar("Pushing", sum(s.st_size for s in plan.send.values())) as advance:
            packer = packing.Packer(plan.selection.root, self.side.greeting.now, advance)
            try:
                with self.side.send(plan.ledger.key, self._archive(packer)) as call:
                    now = call.greeting().now
                    parts = self.side.parts(call)
                    before, after = map(
                        remote_side.parse_stamps, (parts["before"], parts["stamps"])
                    )
                    if "trouble" in parts:
                        raise Broken("not every file could be put in place")
            except (PccError, OSError) as error:
                self.report.error = errors.explain(error)
            finally:
                for name in packer.packed.keys() - plan.ledger.rows.keys():
                    # Some may have arrived, and then they are ours to delete later.
                    plan.ledger.put(name, Entry(pushed=True))
        if before is not None and after is not None:
            self._record(packer.packed, before, after, now)
        elif self.report.error and (unsure := sorted(plan.replaced)):
            message = (
                f"{self.report.error} It may have replaced far changes to {', '.join(unsure)}."
            )
            self.report.error = PccError(message, code=self.report.error.code)

    def _archive(self, packer: packing.Packer) -> Iterator[bytes]:
        plan = self.plan
        # If the archive is cut nobody hears what happened, so then nothing of value is replaced.
        blocked = set(self.files_in_the_way)
        risky = {*plan.replaced, *self.copies, *names.under(plan.send, blocked)}
        safe = [name for name in plan.send if name not in risky]
        exposed = (name for name in safe if names.parent(name) not in self.new_folders)
        salvage = [":", *remote_side.commands("spare", exposed), *self._moves(safe)]
        yield packing.member(b"salvage", remote_side.script(salvage))
        yield packer.folders(sorted(self.new_folders))
        yield from packer.files(plan.send, self.overwritten)
        yield packing.member(b"finish", remote_side.script(self._finish(list(packer.packed))))
        yield packing.member(b"whole", b"") + bytes(1024)

    def _finish(self, sent: list[str]) -> Iterator[str]:
        plan = self.plan
        touched = sorted({names.parent(name) for name in (*sent, *plan.delete)})
        yield "part before"
        yield from remote_side.commands(
            "look", (name for name in touched if name not in self.new_folders)
        )
        yield from remote_side.commands("remove", plan.delete)
        emptied = names.folders_of(plan.delete) - plan.folders
        yield from remote_side.commands("remove_if_empty", sorted(emptied, reverse=True))
        yield from remote_side.commands("rm -f", self.files_in_the_way)
        for name, copy in self.copies.items():
            yield f"make_way {remote_side.word(name)} {remote_side.word(copy)}"
        yield from self._moves([*sent, *self.new_folders])
        yield "part stamps"
        yield from remote_side.commands("look", touched)
        yield "finish"

    def _moves(self, arrivals: Iterable[str]) -> Iterator[str]:
        """Yield the moves that put arrived files in place. A new folder moves as one."""
        by_folder: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for name in arrivals:
            folder, _, last = name.rpartition("/")
            while folder in self.new_folders:
                folder, _, last = folder.rpartition("/")
            by_folder[folder][last] = None
        for folder, lasts in by_folder.items():
            yield from remote_side.commands(f"put {remote_side.word(folder)}", lasts)

    def _record(
        self, packed: dict[str, packing.Packed], before: Stamps, after: Stamps, now: int
    ) -> None:
        plan, report = self.plan, self.report
        for name in self.files_in_the_way:
            plan.ledger.forget(name)
            if name in plan.replaced:
                report.note(name, "replaced")
        for name in plan.delete:
            report.note(name, "kept" if name in after and name in before else "deleted")
            if name not in after:
                plan.ledger.forget(name)
        for name, sent in packed.items():
            old = before.get(name)
            if name not in after or (report.error and after[name] == old):
                continue
            if name in self.copies:
                if self.copies[name] in after:
                    report.note(name, "replaced", copy=self.copies[name])
            elif name in plan.replaced or (old and old != plan.stamps.get(name)):
                report.note(name, "replaced")
            stamp = remote_side.stamp(after[name])
            untouched = (stamp.seconds, stamp.size) == (sent.mtime, sent.size)
            settled = stamp.settled(now) if untouched else ""
            plan.ledger.put(name, Entry(sent.version, sent.mark, settled, pushed=True))
            report.carried(name, "sent", sent.size)
