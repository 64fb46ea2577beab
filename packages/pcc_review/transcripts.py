"""Timed transcripts: WebVTT and SubRip."""

import html
import re
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.system import files

_TIME = r"(?:[0-9]{1,4}:){0,2}[0-9]{1,6}(?:[.,][0-9]{1,6})?"
_CUE = re.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s.*)?")
_START = re.compile(rf"\s*(?:WEBVTT\b|[0-9]+[ \t]*[\r\n]\s*{_TIME}\s*-->)")


class Segment(NamedTuple):
    start_seconds: float
    end_seconds: float
    text: str


def seconds(time: str) -> float:
    if not re.fullmatch(_TIME, time):
        raise UsageError(f"{time!r} is not a time in a recording. Write 12.5 (seconds) or 1:05.")
    parts = time.replace(",", ".").split(":")
    return round(sum(float(part) * 60.0**power for power, part in enumerate(reversed(parts))), 3)


def is_one(start: str) -> bool:
    return bool(_START.match(start.lstrip("\ufeff")))


def parse(text: str) -> list[Segment]:
    cues: list[tuple[float, float, list[str]]] = []
    inside = False
    for line in files.lines(text):
        if timing := _CUE.fullmatch(line):
            # Where the empty line between two cues is missing, the number is not speech.
            if inside and cues[-1][2] and cues[-1][2][-1].isdigit():
                cues[-1][2].pop()
            cues.append((seconds(timing[1]), seconds(timing[2]), []))
            inside = True
        elif not line.strip():
            inside = False
        elif inside:
            cues[-1][2].append(line.strip())
    return [Segment(start, end, _plain(" ".join(lines))) for start, end, lines in cues if lines]


def _plain(text: str) -> str:
    text = re.sub(r"<v(?:\.[\w.]{1,80})? ([^<>]{1,80})>", r"\1: ", text)
    tag = r"</?(?:[bicuv]|font|lang|ruby|rt)(?:[. ][^<>]{0,80})?>|<[0-9:.]{5,14}>"
    # `unescape` fails on a number of thousands of digits.
    return re.sub(r"&#?\w{1,32};?", lambda found: html.unescape(found[0]), re.sub(tag, "", text))
