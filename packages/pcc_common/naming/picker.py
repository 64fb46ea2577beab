"""Asking a person on a terminal which work they mean: with fzf if it is there, else by number."""

import os
import shutil
import time
from functools import cache

import click

from pcc_common import output
from pcc_common.caller import Caller
from pcc_common.errors import UsageError
from pcc_common.naming import lookup
from pcc_common.naming.lookup import Work
from pcc_common.system import children, clock, log
from pcc_common.terminal import layout
from pcc_common.vcs import git, repos

_FZF_NO_MATCH, _FZF_CANCELLED = 1, 130


def pick(caller: Caller, verb: str, *, many: bool) -> tuple[repos.Repo, list[str]] | None:
    """Return the chosen names and their repository, or None if there is nothing to choose from."""
    offered = lookup.ended_work(caller.db) if verb == "restore" else lookup.open_work(caller.db)
    if caller.in_repository:
        offered = [work for work in offered if work.repo == caller.repo.key]
    # A name that was used again means the latest work.
    latest = {(work.repo, work.name): work for work in sorted(offered, key=lambda w: w.since)}
    if not (offered := list(latest.values())[::-1]):
        return None
    rows = _rows(offered, with_repository=not caller.in_repository)
    places = _by_fzf(rows, verb, many) if shutil.which("fzf") else _by_number(offered, rows, many)
    chosen = [offered[place] for place in places]
    if len({work.repo for work in chosen}) > 1:
        raise UsageError("those are in different repositories. Choose from one at a time.")
    return repos.known_as(chosen[0].repo), [work.name for work in chosen]


def _rows(offered: list[Work], *, with_repository: bool) -> list[str]:
    return layout.aligned(
        [
            log.printable(text)
            for text in (
                work.name,
                work.state,
                clock.span(time.time() - work.since),
                output.short_path(repos.known_as(work.repo).root) * with_repository,
                _subjects(work.repo).get(work.branch or "", ""),
            )
        ]
        for work in offered
    )


@cache
def _subjects(repo_key: str) -> dict[str, str]:
    """Return the subject of each branch's last commit, unless the main checkout has that commit."""
    fields = "--format=%(refname:lstrip=2) %(subject)"
    listed = git.ask(repo_key, "for-each-ref", "--no-merged=HEAD", fields, "refs/heads") or ""
    return {line.partition(" ")[0]: line.partition(" ")[2] for line in listed.split("\n")}


def _by_fzf(rows: list[str], verb: str, many: bool) -> list[int]:
    argv = ["fzf", "--height=40%", "--reverse", "--delimiter=\t", "--with-nth=2..", "--no-multi"]
    argv += [f"--prompt={verb}> ", *["--multi", "--header=Tab marks several"] * many]
    # The user's own options may print more than the choice, such as --print-query.
    env = {k: v for k, v in os.environ.items() if not k.startswith("FZF_DEFAULT_OPTS")}
    lines = "".join(f"{place}\t{row}\n" for place, row in enumerate(rows))
    child = children.start(argv, env=env, stdin=children.PIPE, stderr=None)
    done = children.finish(child, lines.encode())
    if done.returncode in (_FZF_NO_MATCH, _FZF_CANCELLED):
        raise click.Abort
    if done.returncode:
        raise UsageError(f"fzf ended with status {done.returncode}. Give the name yourself.")
    return [int(line.partition(b"\t")[0]) for line in done.stdout.splitlines()]


def _by_number(offered: list[Work], rows: list[str], many: bool) -> list[int]:
    places = {work.name: place for place, work in reversed(list(enumerate(offered)))}
    for place, row in enumerate(rows):
        places[str(place + 1)] = place
        log.line(f"{place + 1:3}  {row}")
    question = "Which ones (numbers or names)" if many else "Which one (a number or a name)"
    while True:
        answer = click.prompt(question, default="", show_default=False, err=True)
        if not (words := answer.replace(",", " ").split()):
            raise click.Abort
        if (many or len(words) == 1) and all(word in places for word in words):
            return list(dict.fromkeys(places[word] for word in words))
        log.line(f"Give a number from 1 to {len(rows)}, or nothing to cancel.")
