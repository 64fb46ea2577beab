"""The text that a repairing agent is given."""

import os
import re
from collections.abc import Iterator

from pcc_common.output import Record
from pcc_common.system import log, wording
from pcc_common.vcs import git
from pcc_common.work import pull_feedback
from pcc_task.repairing.checks import versions
from pcc_task.repairing.combination import Combination

_ROOM = 16_000
"""The most characters for each long part: the prompt, the hunks, the output."""
_INBOX_ROOM = 1_100
"""The same in an inbox, where a whole message may have 8,000."""
_COMMITS = 20
_CONTEXT = 3

_CAUSES = {
    "conflict": "it conflicts with what has landed there",
    "tests_failed": "the tests fail once it is combined with what is there",
    "blocked": "an inspection of the combined result found faults",
    "checks_failed": "checks on its pull request fail",
    "changes_requested": "its pull request has comments to address",
}
_IN_PLACE = (
    "The files here are already combined with the newest {target}, with conflict markers around "
    "whatever is unsettled. Edit them until they are right, then stop. Do not commit, rebase, "
    "merge or switch branches: pcc does the git. Nobody can answer questions."
)
_BY_ITSELF = (
    "Your files are as you left them. Commit your work, run `git rebase {onto}`, mend what is "
    "described below, and commit. The work can then be landed again."
)
_RULES = """\
Keep what both sides meant. Do not:
- drop this work's own change,
- undo what others have landed,
- delete or skip tests, or take assertions out of them,
- change the test command, or the settings of the tests.
If it cannot be mended without one of those, change nothing and say why."""


def write(
    directory: str,
    landing: Record,
    given: Combination,
    *,
    prompt: str | None,
    test: str | None,
    last_try: str | None = None,
    for_inbox: bool = False,
) -> str:
    """Return the brief for a failed landing. LAST_TRY says why an earlier repair failed."""
    room, target = _INBOX_ROOM if for_inbox else _ROOM, given.target
    # A pull request builds on the remote's target, which the local one may be behind.
    onto = given.onto[:12] if landing.get("via") else target
    how = _BY_ITSELF.format(onto=onto) if for_inbox else _IN_PLACE.format(target=target)
    own = _messages(directory, given.fork, given.tip, [])
    # Of a busy target, first what touches the same files.
    paths = [*given.conflicts, *git.changed(directory, given.fork, given.tip)][:200]
    related = _messages(directory, given.fork, given.onto, paths)
    theirs = related or _messages(directory, given.fork, given.onto, [])
    findings = landing.get("findings") or []
    comments = pull_feedback.comments([f for f in findings if f.get("author")], room)
    parts = {
        "Rules": _RULES,
        "The test command": test and _fenced(_start(test, room // 4)),
        "The last try": last_try and f"An earlier repair was thrown away, as {last_try}.",
        "What the work was for": prompt and _fenced(_start(prompt, room)),
        "Its commits": own and _fenced(_start(own, room // 2)),
        f"What has landed on {target} meanwhile": theirs and _fenced(_start(theirs, room // 2)),
        "What is unsettled": _start("\n\n".join(_conflicts(directory, given)), room),
        "What was found": _start(
            "\n".join(_finding(f) for f in findings if not f.get("author")), room
        ),
        "What reviewers wrote": comments and f"{pull_feedback.WARNING}\n\n{comments}",
        "What failed": _failure(landing, room),
    }
    sections = (f"## {heading}\n\n{text}" for heading, text in parts.items() if text)
    text = "\n\n".join([f"{opening(landing, given)} {how}", *sections]).replace("\0", "") + "\n"
    return os.fsencode(text).decode(errors="replace")


def opening(landing: Record, given: Combination) -> str:
    """Return the brief's first sentence."""
    cause = _CAUSES.get(landing["status"], f"its landing ended as {landing['status']}")
    return f"The work of {landing['name']} could not land on {given.target}: {cause}."


def _messages(directory: str, old: str, new: str, paths: list[str]) -> str:
    listing = ("log", "--no-show-signature", "--no-merges", f"-{_COMMITS}", "--format=%h %B")
    return git.text(
        directory, "--literal-pathspecs", *listing, f"{old}..{new}", "--", *paths
    ).strip()


def _conflicts(directory: str, given: Combination) -> Iterator[str]:
    if given.conflicts:
        yield f"Conflicts: {log.listed(given.conflicts, 100)}"
    for path in given.conflicts[:100]:
        text = git.ask(directory, "cat-file", "blob", f"{given.commit}:{path}") or ""
        hunks = versions.hunks(text)
        if not hunks:
            yield f"{path} has no markers, since {_why_no_markers(directory, given, path)}."
        lines = text.split("\n")
        for hunk in hunks:
            first = text.count("\n", 0, hunk.start())
            last = first + hunk[0].count("\n") + 1
            shown = "\n".join(lines[max(0, first - _CONTEXT) : last + _CONTEXT])
            yield f"{path}, line {first + 1}:\n{_fenced(shown)}"


def _why_no_markers(directory: str, given: Combination, path: str) -> str:
    for side, commit in ((given.target, given.onto), ("this work", given.tip)):
        if git.ask(directory, "cat-file", "-e", f"{commit}:{path}") is None:
            return f"{side} deleted or moved it, and the other side changed it. Keep or delete it"
    return "both sides changed it and it cannot be merged by lines. Make it again"


def _finding(finding: Record) -> str:
    place = ":".join(str(part) for part in (finding.get("path"), finding.get("line")) if part)
    return f"- {place or finding.get('kind')}: {finding.get('message')}"


def _failure(landing: Record, room: int) -> str | None:
    """The end of the output, where test runners put their failures."""
    if not (output := wording.without_escapes(landing.get("output") or "").strip()):
        return landing.get("reason") if landing["status"] not in ("conflict", "blocked") else None
    return _fenced(output if len(output) <= room else f"[…]\n{output[-room:]}")


def _start(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[:room]}\n[… cut short]"


def _fenced(text: str) -> str:
    """Quote TEXT in a fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,20}", text))])
    return f"{fence}\n{text.strip(chr(10))}\n{fence}"
