"""The command reference, docs/commands.md."""

from manual import verbs

OPENING = """\
# Commands

This page is made from the commands' own help, as are the man pages (`man pcc-merge`).
Every verb also takes `-C DIR`, `--json`, `--table` and `--field NAME`: see the
[protocol](protocol.md). `claude-parallel` is described under [sessions](sessions.md).
`parallel-cc` is another name of `pcc`, and `pcc TOOL …` runs `pcc-TOOL …`.
"""


def page():
    parts = [OPENING]
    for name, tool in verbs.tools():
        parts.append(f"## {name}\n")
        for words, command in verbs.leaves(name, tool):
            parts += _section(verbs.described(words, command))
    return "\n".join(parts)


def _section(verb):
    yield f"### `{verb.usage}`\n"
    yield from (f"{paragraph}\n" for paragraph in verb.paragraphs)
    if verb.flags:
        cells = ([cell.replace("|", r"\|") for cell in row] for row in verb.flags)
        yield "| flag | effect |\n|---|---|\n" + "".join(f"| `{a}` | {b} |\n" for a, b in cells)
    yield "```sh\n" + "\n".join(verb.examples) + "\n```\n"
