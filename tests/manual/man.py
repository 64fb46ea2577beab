"""The man pages: one for each installed command."""

import re

import click

from manual import verbs
from pcc_common import __version__, settings
from pcc_front.routing import toolbox

STATUSES = (
    ("0", "Yes, or done."),
    ("1", "The answer is no: a claim is held, there is a conflict, a task failed."),
    ("2", "Wrong usage or bad input."),
    ("3", "Could not do it."),
    ("125, 126, 127", "From a verb that runs your command: pcc failed, or that could not be run."),
)
ENVIRONMENT = (
    ("PCC_HOME", "The store, the trash and the logs. By default `~/.local/state/pcc`."),
    ("PCC_DEBUG", "With 1, print tracebacks and each child command."),
    ("PARALLEL_CC_SESSION_ID", "The caller's session."),
    ("NO_COLOR", "No colour."),
)
OUTPUT = (
    "Results go to stdout: a table on a terminal, and otherwise one JSON object a line."
    " `-` in place of a list reads it from stdin, as such records or as plain lines."
)


def pages():
    """The text of each page, by its command's name."""
    tools = dict(verbs.tools())
    tools["claude-parallel"] = _launcher(tools["pcc-session"])
    made = {
        name: "\n".join(_page(name, tool, sorted(tools))) + "\n" for name, tool in tools.items()
    }
    # A copy, since `.so` works only where the pages were installed together.
    return made | {other: made[name] for other, name in verbs.OTHER_NAMES.items()}


def _launcher(session):
    run, claude = (session.get_command(None, name) for name in ("run", "claude"))
    flags = [p for p in run.params if p.opts[0] in ("--name", "--here", "--base", "--target")]
    rest = click.Argument(["arguments"], nargs=-1)
    return click.Command("claude-parallel", params=[*flags, rest], help=claude.help)


def _page(name, tool, family):
    about = verbs.described(name, tool)
    summary = about.paragraphs[0].partition(". ")[0].rstrip(".").replace("\n", " ")
    names = ", ".join([name, *(other for other, main in verbs.OTHER_NAMES.items() if main == name)])
    yield f'.TH {name.upper()} 1 "" "pcc {__version__}" "pcc manual"'
    yield from (
        ".nh",
        ".ad l",
        ".SH NAME",
        _roff(f"{names} - {summary[0].lower()}{summary[1:]}"),
        ".SH SYNOPSIS",
    )
    if isinstance(tool, click.Group):
        yield from (_roff(f"`{name}` VERB [FLAGS] [ARGUMENTS]"), ".SH DESCRIPTION")
        yield from _body(about._replace(flags=[]))
        yield ".SH VERBS"
        for words, command in verbs.leaves(name, tool):
            verb = verbs.described(words, command)
            yield from (f".SS {_roff(verb.usage)}", *_body(verb))
    else:
        yield from (_roff(about.usage.replace(name, f"`{name}` [FLAGS]")), ".SH DESCRIPTION")
        yield from _body(about)
    if name != "claude-parallel":
        yield from (".SH OUTPUT", _roff(OUTPUT), *_terms(_common_flags()))
        yield from (".SH EXIT STATUS", *_terms(STATUSES))
    if name == "pcc":
        yield from (
            ".SH TOOLS",
            _roff("`pcc` TOOL runs `pcc-`TOOL."),
            *_terms(toolbox.TOOLS.items()),
        )
        yield from (".SH SETTINGS", *_terms(_settings()))
    yield from (".SH ENVIRONMENT", *_terms(ENVIRONMENT), ".SH SEE ALSO")
    yield ",\n".join(f".BR {_roff(other)} (1)" for other in family if other != name)


def _common_flags():
    command = dict(verbs.commands())["pcc-session list"]
    common = (p for p in command.params if not verbs.COMMON_FLAGS.isdisjoint(p.opts))
    return [option.get_help_record(click.Context(command)) for option in common]


def _settings():
    for key, setting in settings.known().items():
        trust = " From a repository's file, it needs `pcc trust`." * setting.needs_trust
        yield f"{key}, {setting.variable}", setting.meaning.rstrip(".") + "." + trust


def _body(verb):
    yield "\n.PP\n".join(map(_roff, verb.paragraphs))
    yield from _terms(verb.flags)
    if verb.examples:
        yield from (".PP", ".RS 4", ".nf", *map(_literal, verb.examples), ".fi", ".RE")


def _terms(rows):
    for term, meaning in rows:
        yield from (".TP", _roff(f"`{term}`"), _roff(meaning))


def _roff(text):
    return re.sub(r"\\\(ga(.*?)\\\(ga", r"\\fB\1\\fR", _literal(text), flags=re.S)


def _literal(text):
    """Unescaped, these would be typeset as characters that a shell does not know."""
    plain = {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq", "~": r"\(ti"}
    text = "".join(plain.get(c) or (c if c.isascii() else rf"\[u{ord(c):04X}]") for c in text)
    return re.sub(r"(?m)^\.", r"\\&.", text)
