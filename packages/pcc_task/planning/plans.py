"""From the flags and files that a person gives to the prompts that agents get."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from pcc_common import inputs
from pcc_common.errors import UsageError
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
    after: tuple[str, ...] = ()
    """The names, labels or titles of the tasks that it waits for."""
    label: str | None = None
    """What other prompts call it if they go by its place in a list."""


def single(
    text: str | None, paths: Sequence[str], phase: str | None, directory: str, top: str
) -> Prompt:
    """Make one prompt. TEXT or one file alone stays unchanged. PHASE may be several: `2,3`."""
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
    """Make a prompt for each phase, or else for each file. TEXT goes to them all."""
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
