"""Reading a list of tasks: one a line, a Markdown list, JSON lines or a JSON list."""

import re
from typing import NamedTuple

from pcc_common import config
from pcc_common.errors import UsageError
from pcc_common.settings.shared import PROVIDERS
from pcc_common.system import files, log
from pcc_task.planning import annotations
from pcc_task.planning.ordering import slug
from pcc_task.planning.plans import Prompt, read, title_of

_BULLET = re.compile(r"(?:[-*+•]|(?P<number>\d+)[.)])(?:\s+|$)(?:\[(?P<tick>.)\](?:\s+|$))?")
_RULE = re.compile(r"[-=*_~\s\x1a]*")
_KEYS = ("prompt", "name", "provider", "after")
_STRAY_AFTER = re.compile(r"(?:\n(?:[-*+] )?|[(\[] ?)after:? +`?([\w.-]+)", re.IGNORECASE)
_MISPLACED = re.compile(r"\s[(\[](?:name:[^()]{1,80})?after: *`?([\w.-]+)", re.IGNORECASE)


class _Item(NamedTuple):
    lines: list[str]
    number: str | None = None
    done: bool = False


def listed(path: str) -> list[Prompt]:
    """Return the tasks in a file. A mixture of forms is refused, since each task costs money."""
    source = "stdin" if path == "-" else path
    lines = files.lines(read(path).rstrip())
    if len(lines) > 1 and lines[0].startswith("```") and lines[-1] == "```":
        lines = ["", *lines[1:-1]]
    text = "\n".join(lines)
    if re.search(r'(\A\s*|^)\[\s*(["{]|\]$)', text, re.MULTILINE):
        entries = config.parse_json(text, source)
        entries = entries if isinstance(entries, list) else [entries]
        return _from_entries({f"{source}, entry {n}": e for n, e in enumerate(entries, 1)})
    if re.search(r'(\A\s*|^)\{\s*"', text, re.MULTILINE):
        numbered = ((n, line) for n, line in enumerate(lines, 1) if line.strip())
        return _from_entries(
            {
                f"{source}, line {n}": config.parse_json(line, source, first_line=n)
                for n, line in numbered
            }
        )
    return _from_items(_items(lines, source), source)


def _from_items(items: list[_Item], source: str) -> list[Prompt]:
    """Make prompts of the items that are not ticked. A task need not wait for one that is."""
    prompts, done = [], set()
    by_number: dict[str, list[str]] = {}
    for index, item in enumerate(items):
        text, name, after = annotations.split("\n".join(item.lines).strip())
        label = f"{source}#{index}"
        by_number.setdefault(item.number or "", []).append(label)
        if item.done or not text:
            done |= {label, name, slug(title_of(text))}
        else:
            prompts.append(Prompt(text, title_of(text), name, after=after, label=label))
    names = {prompt.name for prompt in prompts}
    done -= names | {slug(prompt.title) for prompt in prompts}

    def meaning(word: str) -> str:
        numbered = by_number.get(word.lstrip("#") or "#", [])
        if len(numbered) > 1:
            raise UsageError(f"{source}: several items have the number {word}. Give them names.")
        return numbered[0] if numbered and word not in names else word

    for index, prompt in enumerate(prompts):
        words = (meaning(word) for word in prompt.after)
        prompts[index] = prompt._replace(after=tuple(w for w in words if not {w, slug(w)} & done))
        strays = names.intersection(_STRAY_AFTER.findall(prompt.text))
        for word in strays.union(_MISPLACED.findall(prompt.text)):
            log.say(
                f'{source}: "{prompt.title}" will not wait for {word}. '
                f"For that, end its first line with (after: {word})."
            )
    return prompts


def _items(lines: list[str], source: str) -> list[_Item]:
    """Split the lines into items. An indented line belongs to the item above it."""
    items: list[_Item] = []
    is_list = any(_BULLET.match(line.strip()) and not _RULE.fullmatch(line) for line in lines)
    item_indent = None
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if text and item_indent is not None and indent > item_indent:
            items[-1].lines.append(text)
        elif _RULE.fullmatch(text):
            continue
        elif bullet := _BULLET.match(text):
            item_indent = indent
            done = bullet["tick"] in tuple("xX✓✔")
            items.append(_Item([text[bullet.end() :]], bullet["number"], done))
        elif not re.match(r"#(?!\d)", text) and not re.fullmatch(r"===+\s*", below):
            if is_list:
                raise UsageError(
                    f"{source}, line {number}: this is outside the list. "
                    "Start it with - to make it a task, or with # to skip it."
                )
            items.append(_Item([text]))
    return items


def _from_entries(entries: dict[str, object]) -> list[Prompt]:
    """Make prompts of JSON values, which are keyed by where they stand."""
    prompts = [_from_json(entry, where) for where, entry in entries.items()]
    unknown: dict[str, str] = {}
    for where, entry in entries.items():
        for key in entry.keys() - _KEYS if isinstance(entry, dict) else ():
            unknown.setdefault(key, where)
    for key, where in sorted(unknown.items())[:10]:
        log.say(f"{where}: the key {key[:60]!r} is ignored. A task has {', '.join(_KEYS)}.")
    return prompts


def _from_json(entry: object, where: str) -> Prompt:
    fields = entry if isinstance(entry, dict) else {"prompt": entry}
    text, name, provider, after = map(fields.get, _KEYS)
    if not isinstance(text, str) or not text.strip() or not isinstance(name, str | None):
        raise UsageError(
            f'{where}: not a task. Write {{"prompt": "…"}}, with a "name" if you like.'
        )
    if provider not in (None, "auto", *PROVIDERS):
        raise UsageError(f"{where}: there is no such provider. Name one of {', '.join(PROVIDERS)}.")
    after = after.split(",") if isinstance(after, str) else [] if after is None else after
    if not isinstance(after, list) or not all(isinstance(word, str) for word in after):
        raise UsageError(f'{where}: "after" must be a list of names, such as ["api"].')
    names = tuple(filter(None, map(str.strip, after)))
    return Prompt(text, title_of(text), name, provider=provider, after=names)
