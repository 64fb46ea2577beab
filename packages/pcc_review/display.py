"""A review or a report, for a person at a terminal."""

from pcc_common import output
from pcc_common.output import Record
from pcc_common.system import log


def page(record: Record) -> str:
    facts = [record["id"], record["state"], record["verdict"], record["session"]]
    parts = [
        [output.bold("  ".join(log.printable(fact) for fact in facts if fact)), record["url"]],
        _lines("\n".join([record["what"], *record["links"]]), "> "),
        _lines(record.get("text", "")),
        *map(_comment, record.get("comments", ())),
        *map(_attachment, record.get("attachments", ())),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)


def _lines(text: str, margin: str = "") -> list[str]:
    return [margin + log.printable(line.expandtabs(4)) for line in text.splitlines()]


def _comment(comment: Record) -> list[str]:
    first, last = comment["line"], comment["end_line"]
    place = f"{comment['path']}:{first}" + (f"-{last}" if last != first else "")
    side = " (before the change)" if comment["side"] == "old" else ""
    side += " (outdated)" * ("outdated" in comment)
    code = _lines(comment.get("outdated", ""), "  > ")
    return [output.bold(log.printable(place)) + side, *code, *_lines(comment["text"], "  ")]


def _attachment(attachment: Record) -> list[str]:
    size = output.cell("bytes", attachment["bytes"])
    lines = [
        f"{output.bold(log.printable(attachment['name']))}"
        f"  {attachment['kind']}, {size}  {attachment['url']}"
    ]
    timed = [(s["start_seconds"], s["text"]) for s in attachment["segments"] or ()]
    if attachment["time_seconds"] is not None:
        timed.append((attachment["time_seconds"], attachment["note"] or ""))
    for time, text in timed:
        lines += _lines(f"{int(time // 60)}:{int(time % 60):02}  {text}", "  ")
    return lines
