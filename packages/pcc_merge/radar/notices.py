"""Telling agents of new conflicts: once for each file, however many others are in it."""

import json
from collections import defaultdict

from pcc_common.caller import Caller
from pcc_common.state import event_kinds, events
from pcc_common.system import log, wording
from pcc_merge.radar.conflicts import Hit

_Files = dict[str, list[Hit]]
"""One checkout's conflicts, by `Hit.subject`."""


def tell(caller: Caller, before: list[Hit], now: list[Hit]) -> None:
    known = _by_address(before)
    for address, files in _by_address(now).items():
        new: _Files = {}
        for subject, hits in files.items():
            earlier = known[address].get(subject, [])
            hard, was_hard = _unsettled(hits), _unsettled(earlier)
            # A conflict with the target calls for something else than one with a peer.
            if not earlier or (was_hard and _has_target(hard) and not _has_target(was_hard)):
                new[subject] = hits
            elif hard and not was_hard:
                # They heard that nothing need be done. Only once: a file in mid-edit flaps.
                _post(caller, address, [hard], [], once=f"radar:{address}:{json.dumps(subject)}")
        groups: dict[tuple[str, ...], list[list[Hit]]] = defaultdict(list)
        for hard in filter(None, map(_unsettled, new.values())):
            groups[_others(address, hard)].append(hard)
        easy = [hits for hits in new.values() if not _unsettled(hits)]
        for group in groups.values() or [[]] * bool(easy):
            _post(caller, address, group, easy)
            easy = []


def _by_address(hits: list[Hit]) -> dict[str, _Files]:
    found: dict[str, _Files] = defaultdict(dict)
    for hit in hits:
        for address in hit.addresses:
            found[address].setdefault(hit.subject, []).append(hit)
    return found


def _unsettled(hits: list[Hit]) -> list[Hit]:
    return [hit for hit in hits if not hit.resolvable]


def _has_target(hits: list[Hit]) -> bool:
    return any(hit.with_target for hit in hits)


def _others(address: str, hits: list[Hit]) -> tuple[str, ...]:
    """Return the names on the other side of HITS, the target's first."""
    ordered = sorted(hits, key=lambda hit: not hit.with_target)
    return tuple(dict.fromkeys(hit.between[hit.addresses[0] == address] for hit in ordered))


def _post(
    caller: Caller,
    address: str,
    hard: list[list[Hit]],
    easy: list[list[Hit]],
    once: str | None = None,
) -> None:
    """Post one notice, which lists the files in HARD and counts those in EASY."""
    hits = [hit for file in hard or easy for hit in file]
    others, has_target = _others(address, hits), _has_target(hits)
    sides = [f"its target {others[0]}"] * has_target
    sides += [f"the work of {log.listed(peers)}"] if (peers := others[has_target:]) else []
    if not hard:
        where = f"{wording.counted(len(easy), 'file')} that the resolver can settle"
        advice = "Nothing need be done: pcc merges this when it lands."
    else:
        where = log.listed(map(_described, hard))
        advice = (
            "Rebase soon, while the conflict is small."
            if has_target
            else f"Agree on who changes it: pcc-session send --to {others[0]} TEXT."
        )
        if easy:
            advice += f" The resolver can settle {wording.counted(len(easy), 'more file')}."
    text = (
        f"Your work conflicts with {' and '.join(sides)} in {where}. {advice} "
        "`pcc-merge radar --hunks` shows both sides."
    )
    paths = list(dict.fromkeys(hit.path for file in (*hard, *easy) for hit in file))
    data: event_kinds.Conflict = {"with": others[0], "others": list(others), "paths": paths}
    events.post(
        caller.db,
        caller.repo.key,
        event_kinds.MERGE_CONFLICT,
        text.encode(errors="backslashreplace").decode(),
        to=address,
        data=data,
        once=once,
    )


def _described(hits: list[Hit]) -> str:
    notes = [note for hit in hits for note in ([hit.problem] if hit.problem else hit.symbols)]
    return f"{hits[0].path} ({log.listed(notes, 3)})" if notes else hits[0].path
