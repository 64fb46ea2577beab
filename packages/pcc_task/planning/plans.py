"""From the flags and files that a person gives to the prompts that agents get."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pcc_common import config, inputs
from pcc_common.errors import UsageError
from pcc_common.settings.shared import PROVIDERS
from pcc_common.system import files, log

DEFAULT_PLANS = ("PLAN.md", ".apm/Implementation_Plan.md")
APM = ".apm"
_SIZE_LIMIT = 8 << 20
_PHASE = re.compile(
    r"(?: {0,3}\d+[.)] )?[\W_]*(?:\d+[.)]\W*)?(?:\[.\]\W*)?(phase)\W{0,3}(\d+(?:\.\d+)*)",
    re.IGNORECASE,
)
_HEADING_START = 200
"""How far into a line a phase is looked for. On a long rule the search is quadratic."""
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])(?:\s+|$)(?:\[(.)\](?:\s+|$))?")
_RULE = re.compile(r"[-=*_~\s\x1a]*")
_MEMORY = (
    "The Markdown files under .apm/ hold the memory of earlier work. Read them first, and "
    "log what you do there in the same form."
)


class Prompt(NamedTuple):
    text: str
    title: str
    name: str | None = None
    carried: tuple[str, ...] = ()
    """Paths in the checkout that must go along."""
    provider: str | None = None


def single(
    text: str | None, paths: Sequence[str], phase: str | None, directory: str, top: str
) -> Prompt:
    """TEXT alone, or one file alone, arrives unchanged. PHASE is one number, or several: `2,3`."""
    if not paths and (text is None or phase):
        paths = _default_plan(top, required=text is None)
    full = [path if path == "-" else os.path.join(directory, path) for path in paths]
    parts = ([] if text is None else [text]) + [read(path) for path in full]
    if not all(part.strip() for part in parts):
        raise UsageError("the prompt is empty. Say what the agent is to do.")
    title = title_of(parts[0])
    carried = [inside for path in full if path != "-" and (inside := _relative(path, top))]
    if phase:
        headings = [_phase_heading("\n".join(parts), number) for number in _numbers(phase)]
        title = title_of(", ".join(headings))
        these = " and then ".join(f'"{heading}"' for heading in headings)
        parts.append(f"Do only {these} of the plan above. Leave the other phases alone.")
    if (phase or any(path.startswith(f"{APM}/") for path in carried)) and (memory := _memory(top)):
        carried += memory
        parts += [_MEMORY] if phase else []
    return Prompt("\n\n".join(parts), title, carried=tuple(dict.fromkeys(carried)))


def apart(
    text: str | None, paths: Sequence[str], phase: str | None, directory: str, top: str
) -> list[Prompt]:
    """A task for each of the phases, or else for each of the files. TEXT goes to them all."""
    if "-" in paths or not (phase or paths):
        raise UsageError("--each needs plans to share out. Give --prompt-file or --focus-phase.")
    if phase:
        return [single(text, paths, number, directory, top) for number in _numbers(phase)]
    return [
        single(text, [path], None, directory, top)._replace(
            title=title_of(read(os.path.join(directory, path)))
        )
        for path in paths
    ]


def _numbers(phases: str) -> list[str]:
    return list(dict.fromkeys(number.strip() for number in phases.split(",")))


def read(path: str) -> str:
    if (text := inputs.text(path, _SIZE_LIMIT)) is None:
        source = "stdin" if path == "-" else path
        raise UsageError(f"{source} is over 8 MiB. Shorten it, and let the agent read the rest.")
    return text


def title_of(text: str) -> str:
    body = re.sub(r"\A---\r?\n.*?\n---\r?\n", "", text, count=1, flags=re.DOTALL)
    lines = (line.strip().lstrip("#").strip() for line in (body.strip() or text).splitlines())
    # A no-break space would be spelled out in a commit's subject.
    title = log.printable(re.sub(r"[^\S ]", " ", next(filter(None, lines), "Task")))
    return title if len(title) <= 72 else title[:71].rstrip() + "…"


def listed(path: str) -> list[Prompt]:
    """The tasks in a file: one a line, a Markdown list, JSON lines or a JSON list.

    A line that is taken for a task costs money, so a mixture is refused.
    """
    source = "stdin" if path == "-" else path
    lines = files.lines(read(path).rstrip())
    if len(lines) > 1 and lines[0].startswith("```") and lines[-1] == "```":
        lines = ["", *lines[1:-1]]
    text = "\n".join(lines)
    if re.search(r'(\A\s*|^)\[\s*(["{]|\]$)', text, re.MULTILINE):
        entries = config.parse_json(text, source)
        entries = entries if isinstance(entries, list) else [entries]
        return [_from_json(entry, f"{source}, entry {n}") for n, entry in enumerate(entries, 1)]
    if re.search(r'(\A\s*|^)\{\s*"', text, re.MULTILINE):
        numbered = ((n, line) for n, line in enumerate(lines, 1) if line.strip())
        return [
            _from_json(config.parse_json(line, source, first_line=n), f"{source}, line {n}")
            for n, line in numbered
        ]
    return [Prompt(item, title_of(item)) for item in _items(lines, source)]


def _items(lines: list[str], source: str) -> Iterator[str]:
    """An indented line belongs to the item above it. A tick, a heading or a rule is no task."""
    items: list[tuple[list[str], bool]] = []
    is_list = any(_BULLET.match(line.strip()) and not _RULE.fullmatch(line) for line in lines)
    item_indent = None
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if text and item_indent is not None and indent > item_indent:
            items[-1][0].append(text)
        elif _RULE.fullmatch(text):
            continue
        elif bullet := _BULLET.match(text):
            item_indent = indent
            items.append(([text[bullet.end() :]], bullet[1] in tuple("xX✓✔")))
        elif not re.match(r"#(?!\d)", text) and not re.fullmatch(r"===+\s*", below):
            if is_list:
                raise UsageError(
                    f"{source}, line {number}: this is outside the list. "
                    "Start it with - to make it a task, or with # to skip it."
                )
            items.append(([text], False))
    return filter(None, ("\n".join(parts).strip() for parts, done in items if not done))


def _from_json(entry: object, where: str) -> Prompt:
    fields = entry if isinstance(entry, dict) else {"prompt": entry}
    text, name, provider = map(fields.get, ("prompt", "name", "provider"))
    if not isinstance(text, str) or not text.strip() or not isinstance(name, str | None):
        raise UsageError(
            f'{where}: not a task. Write {{"prompt": "…"}}, with a "name" if you like.'
        )
    if provider not in (None, "auto", *PROVIDERS):
        raise UsageError(f"{where}: there is no such provider. Name one of {', '.join(PROVIDERS)}.")
    return Prompt(text, title_of(text), name, provider=provider)


def _default_plan(top: str, *, required: bool) -> list[str]:
    found = [path for name in DEFAULT_PLANS if os.path.isfile(path := os.path.join(top, name))]
    if required and not found:
        raise UsageError(
            f"there is no prompt, and no {' or '.join(DEFAULT_PLANS)}. "
            "Give --prompt or --prompt-file."
        )
    return found[:1]


def _phase_heading(plan: str, wanted: str) -> str:
    def number(digits: str) -> str:
        return re.sub(r"\b0+(?=\d)", "", digits.strip())

    prose = re.sub(r"^(```|~~~).*?^\1", "", plan, flags=re.DOTALL | re.MULTILINE)
    headings: dict[str, str] = {}
    # A real heading beats a mention in a table of contents.
    for line in sorted(prose.splitlines(), key=lambda line: not line.startswith("#")):
        if found := _PHASE.match(line, 0, _HEADING_START):
            heading = line[found.start(1) :].replace("**", "")
            headings.setdefault(number(found[2]), title_of(heading))
    if number(wanted) in headings:
        return headings[number(wanted)]
    known = f"It has {', '.join(headings)}." if headings else "Head each one `## Phase N`."
    raise UsageError(f"the plan has no phase {wanted}. {known}")


def _relative(path: str, top: str) -> str | None:
    real = os.path.realpath(path)
    inside = os.path.relpath(real, top)
    usable = files.is_within(real, top) and os.path.isfile(real) and ".git" not in inside.split("/")
    return inside if usable else None


def _memory(top: str) -> list[str]:
    found = (
        os.path.join(folder, name)
        for folder, _, names in os.walk(os.path.join(top, APM))
        for name in names
        if name.endswith(".md")
    )
    return sorted(inside for path in found if (inside := _relative(path, top)))
