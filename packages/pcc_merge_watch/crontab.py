"""pcc's one line in the user's crontab."""

import os
import shlex
import shutil
from contextlib import suppress

from pcc_common import places
from pcc_common.errors import PccError, UsageError
from pcc_common.output import Record
from pcc_common.system import children, locks, log
from pcc_common.vcs import git

MARK = "# pcc-merge-watch"
_LOG_LIMIT = 256 * 1024
_COMMAND_LIMIT = 998
"""Debian's cron takes no longer command."""
_CARRIED = ("XDG_CONFIG_HOME", "GH_CONFIG_DIR")


def log_path() -> str:
    return places.home("merge-watch.log")


def rotate_log() -> None:
    with suppress(OSError):
        if os.path.getsize(log_path()) > _LOG_LIMIT:
            os.replace(log_path(), log_path() + ".1")


def line_for(interval: float, rebase: bool) -> str:
    # cron's own PATH has neither Homebrew nor a virtualenv.
    found = filter(None, map(shutil.which, ("git", "gh")))
    folders = [_commands(), *(os.path.abspath(os.path.dirname(program)) for program in found)]
    variables = {
        "PCC_HOME": places.folder(),
        "PATH": ":".join(dict.fromkeys([*folders, "/usr/bin", "/bin"])),
        **{name: os.environ[name] for name in _CARRIED if os.environ.get(name)},
    }
    exports = " ".join(f"{name}={shlex.quote(value)}" for name, value in variables.items())
    run = "pcc-merge-watch poll --all" + (" | pcc-merge rebase -" if rebase else "")
    run += "; polled=$?; pcc-merge follow --all --cached && exit $polled"
    command = f'export {exports}; {{ {run}; }} >>"$PCC_HOME/{os.path.basename(log_path())}" 2>&1'
    # To cron a bare % is a line break. The empty quotes keep a path's backslash off our own.
    command = command.replace("\\%", "\\''%").replace("%", "\\%") + f" {MARK}"
    if "\n" in command or len(os.fsencode(command)) > _COMMAND_LIMIT:
        raise PccError(
            "cron cannot take these paths: one has a line break, or they are too long. "
            "Run `pcc merge-watch watch --all` instead."
        )
    return f"{_schedule(interval)} {command}"


def _commands() -> str:
    lasting = places.user_data("bin")
    return lasting if os.path.exists(f"{lasting}/pcc-merge-watch") else places.commands()


def _schedule(interval: float) -> str:
    minutes = interval / 60
    if minutes in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30):
        return "* * * * *" if minutes == 1 else f"*/{minutes:g} * * * *"
    if minutes / 60 in (1, 2, 3, 4, 6, 8, 12, 24):
        return "0 0 * * *" if minutes == 1440 else f"0 */{minutes / 60:g} * * *"
    raise UsageError(
        f"cron cannot repeat every {interval:g} s. Give --interval minutes that divide an hour, "
        "or hours that divide a day, such as 1m, 15m or 2h."
    )


def installed() -> str | None:
    return next(filter(_is_ours, _read()), None)


def put(line: str | None) -> None:
    """Make LINE our only line, in the place of the old one. None removes it."""
    with locks.hold("crontab"):
        before = _read()
        after = [row for row in before if not _is_ours(row)]
        if line:
            after.insert(
                next((n for n, row in enumerate(before) if _is_ours(row)), len(after)), line
            )
        if after != before:
            done = _crontab("-", stdin=os.fsencode("".join(f"{row}\n" for row in after)))
            if done.returncode:
                raise PccError(f"the crontab was left as it is: {git.complaint(done.stderr)}")


def record(line: str | None) -> Record:
    return {"type": "cron", "installed": line is not None, "line": line, "log": log_path()}


def _is_ours(row: str) -> bool:
    return row.rstrip().endswith(f" {MARK}") and not row.lstrip().startswith("#")


def _read() -> list[str]:
    done = _crontab("-l")
    if not done.returncode:
        text = os.fsdecode(done.stdout)
        return text.removesuffix("\n").split("\n") if text else []
    # To take any other failure for an empty crontab would be to wipe it.
    if b"no crontab" in done.stderr.lower() or b"No such file" in done.stderr:
        return []
    said = git.complaint(done.stderr) or f"status {done.returncode}"
    raise PccError(f"cannot read the crontab ({said}). Make `crontab -l` work, then try again.")


def _crontab(argument: str, stdin: bytes = b"") -> children.Finished:
    argv = ["crontab", argument]
    log.command(argv)
    try:
        env = {**os.environ, "LC_ALL": "C"}
        return children.run(argv, stdin=stdin, env=env)
    except FileNotFoundError:
        problem = "crontab is not on PATH. Install cron, or run `pcc merge-watch watch --all`."
        raise PccError(problem, code="no_cron") from None
