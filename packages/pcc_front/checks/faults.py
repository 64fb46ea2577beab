"""The faults that hooks and background work have logged."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from pcc_common import output, places
from pcc_common.caller import Caller
from pcc_common.system import clock, files, log
from pcc_front.checks import OK, WARNING, Check

_RECENT = 7 * 86400
_MOST_FAULTS = 5


def recent(caller: Caller) -> Iterator[Check]:
    since = clock.stamp(time.time() - _RECENT)
    counts: Counter[str] = Counter()
    latest = {}
    for line in (files.read(places.home(log.FAULTS)) or b"").splitlines():
        with suppress(ValueError, KeyError, TypeError):
            fault = json.loads(line)
            if fault["at"] >= since:
                what = f"{fault['where']}: {fault['message']}"
                latest[what] = (fault["at"], output.cell("at", fault["at"]))
                counts[what] += 1
    if not latest:
        yield Check("faults", OK, "none in the last week")
        return
    shown = sorted(latest, key=latest.__getitem__)[-_MOST_FAULTS:]
    for what in shown:
        times = f", {counts[what]} times" if counts[what] > 1 else ""
        check = Check("faults", WARNING, f"{what} ({latest[what][1]}{times})")
        if what == shown[-1]:
            where = output.short_path(places.home(log.FAULTS))
            check = check._replace(remedy=f"All are in {where}; --fix clears it.", fix=_clear)
        yield check


def _clear() -> str:
    path = places.home(log.FAULTS)
    os.replace(path, path + ".1")
    return f"the log is now {output.short_path(path)}.1"
