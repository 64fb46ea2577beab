"""The ways in which a conflict is settled, and how often each was right."""

from enum import StrEnum


class Strategy(StrEnum):
    """From the plainest to the boldest. A conflict that needs several is named after the last."""

    FORMATTING = "formatting"
    NEIGHBOURS = "neighbours"
    SUPERSET = "superset"
    IMPORTS = "imports"
    ENTRIES = "entries"
    DEFINITIONS = "definitions"
    NOTES = "notes"
    LINES = "lines"
    LOCKFILE = "lockfile"
    COMMENTS = "comments"
    MOVED = "moved"
    TOKENS = "tokens"
    STATEMENTS = "statements"
    MANUAL = "manual"


class Guess:
    """Marks a place in a result where both sides' additions were put in order by a guess."""


class UnsettledError(Exception):
    """A conflict needs a person or an agent. The message says why."""


class BothChangedError(UnsettledError):
    def __init__(self, how: str = "changed") -> None:
        super().__init__(f"Both sides {how} the same code in different ways.")


class RemovedError(UnsettledError):
    """One side removed a definition that the other changed."""


EXPLANATIONS = {
    Strategy.FORMATTING: "One side changed only white space; the other side's edit is kept.",
    Strategy.NEIGHBOURS: "The sides changed different things that stand next to each other.",
    Strategy.SUPERSET: "One side's change contains the other's.",
    Strategy.IMPORTS: "Both sides changed the imports; each change is kept, and none twice.",
    Strategy.ENTRIES: "Both sides added entries at the same place; all are kept.",
    Strategy.DEFINITIONS: "Both sides added definitions at the same place; all are kept.",
    Strategy.COMMENTS: "The sides changed different lines of a comment or docstring.",
    Strategy.TOKENS: "The sides changed different parts of one line.",
    Strategy.STATEMENTS: "Both sides added statements that share no variable; all are kept.",
    Strategy.NOTES: "Both sides' entries are kept, each under the heading that its author chose.",
    Strategy.LINES: "The file is a set of lines; both sides' changes are kept.",
    Strategy.LOCKFILE: "Both sides' packages are kept, and each need is met as it was.",
    Strategy.MOVED: "One side moved or indented this code; the other's edit went with it.",
}

# Of the real merges that each strategy settled: those that came out as committed, and all.
# tests/bench/bench_resolver.py prints this table; docs/resolver.md has the method.
MEASURED = {
    Strategy.FORMATTING: (7, 11),
    Strategy.NEIGHBOURS: (162, 235),
    Strategy.SUPERSET: (10, 11),
    Strategy.IMPORTS: (42, 70),
    Strategy.ENTRIES: (41, 55),
    Strategy.DEFINITIONS: (60, 83),
    Strategy.COMMENTS: (1, 1),
    Strategy.TOKENS: (13, 24),
    Strategy.STATEMENTS: (1, 4),
    Strategy.NOTES: (8, 16),
    Strategy.LINES: (35, 38),
    Strategy.LOCKFILE: (1, 2),
    Strategy.MOVED: (7, 12),
}


def confidence(strategy: Strategy) -> float:
    if strategy is Strategy.MANUAL:
        return 0.0
    matched, settled = MEASURED[strategy]
    # Laplace's rule, so that a short run of luck does not read as certainty.
    return round((matched + 1) / (settled + 2), 2)
