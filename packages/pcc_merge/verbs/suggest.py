import os
from collections.abc import Iterator

import click

from pcc_common import inputs
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb, zero_option
from pcc_common.errors import NO, PccError, UsageError
from pcc_common.output import Record
from pcc_common.system import log
from pcc_common.vcs.repos import Checkout
from pcc_merge.suggesting import applied, records, unmerged


@verb
@click.argument("names", metavar="[FILE|-]...", nargs=-1)
@click.option("--apply", is_flag=True, help="Write what can be settled into the files.")
@click.option("--undo", is_flag=True, help="Put the files back as they were before --apply.")
@zero_option
def suggest(caller: Caller, names: tuple[str, ...], apply: bool, undo: bool, zero: bool) -> Answer:
    """Say how to settle each conflict of a merge or rebase that has stopped; by default, in every
    conflicted file. Exit 1 if any is left for you.

    Example: pcc-merge suggest --apply src/app.py
    """
    if apply and undo:
        raise UsageError("--apply and --undo exclude each other. Give one.")

    def answers() -> Iterator[Record | PccError | int]:
        for checkout, path in _chosen(caller, names, zero, undo):
            try:
                if undo:
                    _undo(checkout, path)
                found = _suggestions(checkout, path, apply)
            except PccError as error:
                yield error
                continue
            yield from found
            if not undo and not all(record["resolvable"] for record in found):
                yield NO

    empty = "Nothing to undo." if undo else "No file is in conflict."
    return Answer(answers(), view=records.as_text, empty=None if names else empty)


def _chosen(
    caller: Caller, names: tuple[str, ...], zero: bool, undo: bool
) -> list[tuple[Checkout, str]]:
    if not names:
        paths = applied.notes(caller.checkout) if undo else unmerged.files(caller.checkout)
        return [(caller.checkout, path) for path in paths]
    chosen = []
    for item in inputs.expand(names, "path", zero=zero):
        there = caller.at(item.repo)
        # A record's path starts at the top of the checkout.
        start = there.checkout.path if item.repo else there.directory
        chosen.append((there.checkout, unmerged.relative(there.checkout, start, item.value)))
    return list(dict.fromkeys(chosen))


def _undo(checkout: Checkout, path: str) -> None:
    ref = applied.undo(checkout, path)
    later = f" What it held until now is saved: git show {ref}:{path}" if ref else ""
    log.say(f"{path} is as it was before the suggestion.{later}")


def _suggestions(checkout: Checkout, path: str, apply: bool) -> list[Record]:
    entries = unmerged.files(checkout).get(path)
    if not entries:
        exists = os.path.lexists(os.path.join(checkout.path, path))
        raise UsageError(
            f"{path} {'is not in conflict' if exists else 'does not exist'}. "
            "Run `pcc merge suggest` alone for the files that are in conflict.",
            code="not_found",
        )
    result = unmerged.merge(checkout, path, entries)
    writes = apply and any(conflict.resolved for conflict in result.conflicts)
    if writes and (ref := applied.apply(checkout, path, entries, result.content)):
        then = "Review it and `git add` it" if result.resolved else "Settle the rest"
        log.say(f"wrote {path}. {then}, or go back with --undo. What it held is saved in {ref}.")
    elif apply and not writes:
        log.say(f"{path} is unchanged: it needs a decision. Edit it, then `git add` it.")
    ours, theirs = ([], []) if result.resolved else unmerged.subjects(checkout, path)
    return [
        records.suggestion(
            path,
            conflict,
            repo=checkout.repo.root,
            applied=writes and conflict.resolved,
            **({} if conflict.resolved else {"ours_subjects": ours, "theirs_subjects": theirs}),
        )
        for conflict in result.conflicts
    ]
