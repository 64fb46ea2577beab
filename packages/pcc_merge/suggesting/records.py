"""Suggestions as records, and as a person reads them."""

from pcc_common import output
from pcc_common.output import Record
from pcc_common.system import log
from pcc_merge.resolver import Conflict


def suggestion(path: str, conflict: Conflict, **more: object) -> Record:
    record: Record = {
        "type": "suggestion",
        "path": path,
        "line": conflict.line,
        "symbol": conflict.symbol,
        "kind": conflict.kind,
        "resolvable": conflict.resolved,
        "strategy": conflict.strategy,
        "confidence": conflict.confidence,
        "explanation": conflict.explanation,
        "preview": conflict.preview,
        "order_guessed": conflict.order_guessed,
    }
    if not conflict.resolved:
        record |= {"base": conflict.base, "ours": conflict.ours, "theirs": conflict.theirs}
    return record | more


def as_text(record: Record) -> str:
    place = f"{record['path']}:{record['line']}"
    inside = f" in {record['symbol']}" if record["symbol"] else ""
    how = record["strategy"]
    if record["resolvable"]:
        how = f"{how}, confidence {record['confidence']}"
    if record.get("order_guessed"):
        how += ", order guessed"
    lines = [f"  {record['explanation']}"]
    for side in ("preview",) if record["resolvable"] else ("base", "ours", "theirs"):
        subjects = record.get(f"{side}_subjects")
        why = f" ({'; '.join(subjects)})" if isinstance(subjects, list) and subjects else ""
        if record[side] or why:
            lines.append(f"  {side}{why}:")
            lines += (f"    {line}".expandtabs(4) for line in str(record[side]).splitlines())
    title = output.bold(log.printable(f"{place}{inside}: {record['kind']}, {how}"))
    return "\n".join([title, *map(log.printable, lines), ""])
