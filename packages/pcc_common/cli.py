"""The frame around every verb: the common flags, the output, the errors and the exit status."""

import gc
import importlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn

import click

from pcc_common import __version__, errors, output
from pcc_common.caller import Caller
from pcc_common.errors import PccError, UsageError
from pcc_common.naming import name_arguments
from pcc_common.naming.name_arguments import NameNeeded as NameNeeded
from pcc_common.output import Columns, Record
from pcc_common.system import clock, log


class Answer(NamedTuple):
    """What a verb returns.

    RECORDS may be a generator, and in a batch it may also give a `PccError`, which is reported, or
    an exit status; the worst status counts. When the reader goes away the generator is closed,
    so it must yield only between changes.
    """

    records: Iterable[Record | PccError | int] = ()
    yes: bool = True
    empty: str | None = None
    """What to tell a person in place of an empty table."""
    view: str | Callable[[Record], str] = "table"
    """For a person: `table`, `sheet`, `stream` (a line as each comes), or a record's own text."""


class Mode(NamedTuple):
    """How the running verb was asked to print."""

    table: bool
    field: str | None
    json_errors: bool


_mode: Mode | None = None
_columns: Columns = {}


def for_person() -> bool:
    """Whether the running verb prints tables rather than records."""
    return _mode is not None and _mode.table


class Duration(click.ParamType):  # type: ignore[type-arg]
    name = "duration"

    def convert(self, value: object, param: object, ctx: object) -> float:
        return clock.parse_duration(str(value))


DURATION = Duration()
zero_option = click.option("-z", "zero", is_flag=True, help="Items on stdin are NUL-separated.")
session_option = click.option(
    "--session", "session_name", metavar="NAME", help="Act as this session."
)


def _directory_option() -> click.Option:
    return click.Option(["-C", "--repo", "repo_dir"], metavar="DIR", help="Run as if in DIR.")


class Verb(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        name_arguments.make_optional_on_a_terminal(ctx)
        return super().parse_args(ctx, args)

    def format_help_text(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        # click would fold an example like prose, and then it could not be pasted.
        import inspect

        prose, _, examples = inspect.cleandoc(self.help or "").partition("\n\nExample")
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(prose)
        for line in f"\nExample{examples}".splitlines() if examples else ():
            formatter.write(f"  {line}".rstrip() + "\n")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from pcc_common.terminal import guidance

        guidance.list_options(self, ctx, formatter)


def verb(function: Callable[..., Answer | None]) -> click.Command:
    """Make a command of FUNCTION, which takes a `Caller` and then its own parameters."""

    def call(
        repo_dir: str | None, as_json: bool, table: bool, field: str | None, **own: Any
    ) -> int:
        global _mode
        if as_json + table + (field is not None) > 1:
            raise UsageError("--json, --table and --field exclude each other. Give one.")
        table = table or (not as_json and field is None and sys.stdout.isatty())
        _mode = Mode(table, field, as_json)
        directory = repo_dir or click.get_current_context().find_root().params.get("repo_dir")
        if directory is not None and not os.path.isdir(directory):
            raise UsageError(f"{directory} is not a directory. Give -C one that exists.")
        # Or the exit would search all the modules for garbage. A store comes later, and is closed.
        gc.freeze()
        caller = Caller(directory, own.pop("session_name", None))
        answer = name_arguments.call(function, caller, own)
        return _emit(answer or Answer(), _mode)

    own_parameters = getattr(function, "__click_params__", [])[::-1]
    common = [
        _directory_option(),
        click.Option(["--json", "as_json"], is_flag=True, help="Print JSON lines."),
        click.Option(["--table"], is_flag=True, help="Print a table."),
        click.Option(["--field"], metavar="NAME", help="Print this field alone."),
    ]
    name = function.__name__.rstrip("_").replace("_", "-")
    return Verb(name, callback=call, params=own_parameters + common, help=function.__doc__)


def _emit(answer: Answer, mode: Mode) -> int:
    statuses = [errors.YES if answer.yes else errors.NO]
    items = iter(answer.records)

    def records() -> Iterator[Record]:
        for item in items:
            if isinstance(item, dict):
                yield item
            else:
                statuses.append(item if isinstance(item, int) else report(item))

    try:
        _print(records(), answer, mode)
    except BrokenPipeError:
        _silence_stdout()
    finally:
        getattr(items, "close", lambda: None)()
    return max(statuses)


def _print(records: Iterator[Record], answer: Answer, mode: Mode) -> None:
    fields: dict[str, object] = {}
    held: list[Record] = []
    try:
        for record in records:
            fields |= record
            if mode.field is not None:
                if mode.field in record:
                    output.write(output.as_field(record[mode.field]))
            elif not mode.table:
                output.write(output.as_json(record))
            elif callable(answer.view):
                output.write(answer.view(record))
            elif answer.view == "table":
                held.append(record)
            elif answer.view == "sheet":
                output.write(output.as_sheet(record))
            else:
                output.write(output.as_row(record, _columns))
    finally:
        if held:
            output.write(output.as_tables(held, _columns))
    if mode.table and not fields and answer.empty:
        log.line(answer.empty)
    if fields and mode.field is not None and mode.field not in fields:
        raise UsageError(f"there is no field {mode.field!r}. There are: {', '.join(fields)}.")


def _silence_stdout() -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _blame_stdout(error: Exception) -> Exception:
    """Return the error to report: stdout's own, if it is what failed.

    What stdout did not take, Python would try again at exit, and complain of in its own way.
    """
    try:
        sys.stdout.flush()
    except OSError as refusal:
        _silence_stdout()
        if isinstance(error, OSError) and not error.filename:
            return OSError(refusal.errno, refusal.strerror, "stdout")
    return error


def report(error: BaseException) -> int:
    """Print ERROR as one line, and give the exit status that goes with it."""
    if log.debugging():
        import traceback

        traceback.print_exception(error)
    if isinstance(error, click.UsageError):
        path = error.ctx.command_path if error.ctx else log.program
        error = UsageError(f"{error.format_message()} See `{path} --help`.")
    known = errors.explain(error)
    if _mode.json_errors if _mode else "--json" in sys.argv:
        log.line(output.as_json({"type": "error", "code": known.code, "message": str(known)}))
    else:
        log.say(str(known))
    return known.status


class Tool(click.Group):
    """The verbs of PACKAGE, one module each, loaded when called. `_x.py` is kept from help."""

    def __init__(self, name: str, package: str, about: str | None) -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__(name, help=about, params=[_directory_option()], context_settings=settings)
        click.version_option(__version__, prog_name=name, message="%(prog)s %(version)s")(self)
        self.package = f"{package}.verbs"
        self.files = os.listdir(importlib.import_module(self.package).__path__[0])

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (file[:-3] for file in self.files if file.endswith(".py") and file[0] != "_")
        return sorted(module.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = cmd_name.replace("-", "_")
        for module in (name, f"_{name}"):
            if f"{module}.py" in self.files:
                found = vars(importlib.import_module(f"{self.package}.{module}"))
                commands = (found.get(name), found.get(f"{name}_"))
                return next((c for c in commands if isinstance(c, click.Command)), None)
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        if not self.get_command(ctx, word) and (meant := self.guesses(ctx, word)):
            ways = " or ".join(f"`{command}`" for command in meant)
            raise UsageError(f"there is no verb {word!r}. Did you mean {ways}?")
        return super().resolve_command(ctx, args)

    def guesses(self, ctx: click.Context, word: str) -> list[str]:
        from pcc_common.terminal import guidance

        return [f"{self.name} {verb}" for verb in guidance.nearest(word, self.list_commands(ctx))]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from pcc_common.terminal import guidance

        guidance.list_verbs(self, ctx, formatter)


def main(
    command: click.Command,
    columns: Columns | None = None,
    *,
    arguments: Sequence[str] | None = None,
    failure: int | None = None,
) -> NoReturn:
    """Run COMMAND and exit. FAILURE replaces our own statuses, for a verb that runs a command."""
    global _columns
    _columns = columns or {}
    log.program = command.name or log.program
    shell_folder = os.environ.get("PWD", "") if os.isatty(2) else ""
    was_there = os.path.isdir(shell_folder)
    try:
        given = sys.argv[1:] if arguments is None else arguments
        if given and given[0] == "__complete":
            from pcc_common import completion

            completion.answer(command, given[1:])
            sys.exit(errors.YES)
        with command.make_context(log.program, list(given)) as context:
            status = command.invoke(context) or 0
    except click.exceptions.Exit as done:
        status = done.exit_code
    except click.exceptions.NoArgsIsHelpError as bare:
        log.line(bare.format_message())
        status = errors.USAGE
    except (KeyboardInterrupt, click.Abort):
        status = 130
    except BrokenPipeError:
        _silence_stdout()
        status = errors.YES
    except Exception as error:
        status = report(_blame_stdout(error))
        status = failure or status
    if was_there and not os.path.isdir(shell_folder):
        log.say("your shell's folder is gone now. `pcd` leads back to the main checkout.")
    sys.exit(status)


def called_verb() -> str | None:
    """Return the verb on our command line, for what must be decided before it is parsed."""
    rest = sys.argv[1:]
    while rest and rest[0].startswith(("-C", "--repo")):
        rest = rest[2 if rest[0] in ("-C", "--repo") else 1 :]
    return rest[0] if rest else None
