"""Which tasks of a plan come after which. A plan that could never finish is refused."""

import re
import unicodedata
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from pcc_common.errors import UsageError
from pcc_common.state.store import Store
from pcc_common.system import log
from pcc_task.planning.plans import Prompt
from pcc_task.state import tasks
from pcc_task.state.tasks import Task


class Order(NamedTuple):
    after: list[list[int | Task]]
    """For each prompt, what it waits for: another by its index, or a task of an earlier run."""
    rounds: list[list[int]]
    """The prompts' indexes. Those of one round wait only for those of earlier rounds."""


def slug(title: str) -> str:
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", plain))


def chained(prompts: list[Prompt]) -> list[Prompt]:
    """Make each prompt come after the one before it."""
    labels = [prompt.label or f"#{index}" for index, prompt in enumerate(prompts)]
    return [
        prompt._replace(label=labels[index], after=(*prompt.after, *labels[:index][-1:]))
        for index, prompt in enumerate(prompts)
    ]


def resolve(db: Store, repo_key: str, prompts: list[Prompt]) -> Order:
    """Find what each `after` means: a name in the plan, a title in it, or an earlier task."""
    counts = Counter(prompt.name for prompt in prompts if prompt.name)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise UsageError(f"the name {twice[0]} is used twice. Give each task its own.")
    named = {word: n for n, p in enumerate(prompts) for word in (p.name, p.label) if word}
    titled: dict[str, list[int]] = {}
    for index, prompt in enumerate(prompts):
        titled.setdefault(slug(prompt.title), []).append(index)

    def meaning(word: str, prompt: Prompt) -> int | Task:
        if word in named:
            return named[word]
        alike = titled.get(slug(word), []) if slug(word) else []
        if len(alike) == 1:
            return alike[0]
        condition = "repo = ?1 AND (name = ?2 OR id = ?2) AND repair_of IS NULL"
        if not alike and (earlier := tasks.select(db, condition, repo_key, log.printable(word))):
            return earlier[-1]
        problem = "could mean several tasks" if alike else "is the name of no task"
        known = f" The plan names {log.listed(counts, 8)}." if counts else ""
        raise UsageError(
            f"{_shown(prompt)} comes after {word!r}, which {problem}.{known} "
            'Name a task with `(name: NAME)` at the end of its line, or "name" in JSON.'
        )

    after = [list(dict.fromkeys(meaning(word, p) for word in p.after)) for p in prompts]
    return Order(after, _rounds(prompts, after))


def _rounds(prompts: list[Prompt], after: list[list[int | Task]]) -> list[list[int]]:
    graph = {n: [e for e in earlier if isinstance(e, int)] for n, earlier in enumerate(after)}
    sorter = TopologicalSorter(graph)
    try:
        sorter.prepare()
    except CycleError as error:
        circle = [_shown(prompts[index]) for index in reversed(error.args[1])]
        shown = circle if len(circle) <= 12 else [*circle[:10], "…", circle[-1]]
        raise UsageError(
            f"these tasks wait for each other in a circle: {' after '.join(shown)}. "
            "Take one of those out."
        ) from None
    rounds = []
    while ready := sorted(sorter.get_ready()):
        rounds.append(ready)
        sorter.done(*ready)
    return rounds


def _shown(prompt: Prompt) -> str:
    return prompt.name or f'"{prompt.title}"'
