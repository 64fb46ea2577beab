"""The plain cases in a shell line: its simple commands, and the files that they evidently write.

This is no shell. What it does not understand it leaves out, and the look afterwards finds that.
"""

import glob
import itertools
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST = 100_000
_MOST_FILES = 2000
_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?\s*\\?(['"]?)(\w+)\1([^\n]*\n).*?^\t*\2$""", re.S | re.M)
_TOKEN = re.compile(
    r"""[ \t]+|\\\n|\#[^\n]*|(?P<write>[\d&]?>[>|]?(?!&))|(?P<other>\d?>&|\d?<+)"""
    r"|(?P<end>[;&|()\n])"
    r"""|(?P<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|()<>'"\\])+)|(?P<stray>.)""",
    re.S,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)""", re.S)
_PREFIX = re.compile(r"\w+=.*|command|env|exec|nohup|sudo|time|do|then|else|if|\{|!", re.S)
_UNKNOWN = "\0"
"""Stands for a word whose value only the shell can know."""


class Command(NamedTuple):
    directory: str
    words: list[str]
    redirections: list[str]
    """The files that its output is sent to."""

    @property
    def git(self) -> "Command | None":
        """The same from git's subcommand on, in the directory that -C names, if this runs git."""
        directory, (program, *rest) = self.directory, self.words or [""]
        while rest and rest[0].startswith("-"):
            if (flag := rest.pop(0)) in ("-C", "-c") and rest:
                value = rest.pop(0)
                directory = os.path.join(directory, value) if flag == "-C" else directory
        is_known = os.path.basename(program) == "git" and _UNKNOWN not in directory
        return Command(directory, rest, []) if is_known else None


def commands(line: str, directory: str) -> Iterator[Command]:
    """Yield the simple commands of LINE, each with the directory that `cd` has led to."""
    if len(line) > LONGEST:
        return
    command, outer, previous = Command(directory, [], []), [], ""
    for token in _TOKEN.finditer(_HERE_DOCUMENT.sub(r"\3", line) + "\n"):
        if token.lastgroup == "stray":  # A quote that is not closed.
            return
        if token.lastgroup == "word" and previous != "other":
            if previous == "write":
                command.redirections.extend(_expanded(token[0], directory))
            elif command.words or not _PREFIX.fullmatch(token[0]):
                command.words.extend(_expanded(token[0], directory))
        elif token.lastgroup == "end":
            if command.words[:1] in (["cd"], ["pushd"], ["popd"]):
                is_plain = len(command.words) == 2 and command.words[1] != "-"
                directory = os.path.join(directory, command.words[1] if is_plain else _UNKNOWN)
            elif command.words[:1] != ["[["] and _UNKNOWN not in directory:
                yield command
            if token[0] == "(":
                outer.append(directory)
            elif token[0] == ")" and outer:
                directory = outer.pop()
            command = Command(directory, [], [])
        previous = token.lastgroup or previous


def _expanded(word: str, directory: str) -> list[str]:
    if re.search(r"[$`]", re.sub(r"'[^']*'", "", word)):
        return [_UNKNOWN]
    text = _QUOTED.sub(lambda part: part[part.lastindex or 0], word)
    text = os.path.expanduser(text) if word.startswith("~") else text
    if glob.has_magic(_QUOTED.sub("", word)) and _UNKNOWN not in directory:
        return sorted(itertools.islice(glob.iglob(text, root_dir=directory), _MOST_FILES)) or [text]
    return [text]


def written(command: Command) -> Iterator[str]:
    """Yield the files that COMMAND evidently writes or removes."""
    named = [(command.directory, path) for path in command.redirections]
    inner = command.git or command
    if inner.words and not (command.git and "--cached" in inner.words):
        named += [(inner.directory, path) for path in _operands_written(inner)]
    paths = (os.path.join(*pair) for pair in named if _UNKNOWN not in pair[1])
    yield from itertools.islice((file for path in paths for file in _files(path)), _MOST_FILES)


def _operands_written(command: Command) -> list[str]:
    program, rest = os.path.basename(command.words[0]), command.words[1:]
    operands = [word for word in rest if word and not word.startswith("-")]
    if program in ("sed", "perl"):
        in_place = any(re.match(r"-[Enprslaw0]*i|--in-place", word) for word in rest)
        scripts = {
            after for flag, after in itertools.pairwise(rest) if re.fullmatch(r"-\w*[ef]", flag)
        }
        edited = [word for word in operands if word not in scripts] if scripts else operands[1:]
        return edited if in_place else []
    if program == "truncate":
        return operands[-1:]
    if program in ("rm", "tee"):
        return operands
    if program not in ("cp", "mv") or len(operands) < 2 or "-t" in rest:
        return []
    *sources, destination = operands
    made = [destination]
    if _UNKNOWN in destination or os.path.isdir(os.path.join(command.directory, destination)):
        made = [os.path.join(destination, os.path.basename(s.rstrip("/"))) for s in sources]
    if program == "mv":
        return made + sources
    # A folder that is copied over another leaves most of that one's files alone.
    return [
        p for p in made if not os.path.isdir(os.path.join(command.directory, p).strip(_UNKNOWN))
    ]


def _files(path: str) -> Iterator[str]:
    if os.path.islink(path) or not os.path.isdir(path):
        yield path
        return
    for folder, _, names in os.walk(path):
        yield from (os.path.join(folder, name) for name in names)
