from collections.abc import Iterator
from typing import Any

import click

from pcc_common import cli, output, settings
from pcc_common.caller import Caller
from pcc_common.cli import Answer, verb
from pcc_common.config import Config
from pcc_common.errors import PccError
from pcc_common.output import Record
from pcc_common.settings import Setting
from pcc_common.system import log
from pcc_front.settings_files import config_edits

_key_argument = click.argument("key", shell_complete=lambda *_: list(settings.known()))
_global_option = click.option(
    "--global", "for_user", is_flag=True, help="Change your own file, not the repository's."
)


@verb
@_key_argument
def get(caller: Caller, key: str) -> Answer:
    """Show the value that a setting has here.

    Example: pcc config get worktree.spares --field value
    """
    record = _record(caller.config, config_edits.setting_named(key))
    return Answer([record], view=lambda record: output.cell("value", record["value"]))


@verb
@_key_argument
@click.argument("value")
@_global_option
def set_(caller: Caller, key: str, value: str, for_user: bool) -> Answer:
    """Change a setting in the repository's .parallel-cc.json.

    Example: pcc config set worktree.postCreate "npm install"
    """
    return _changed(caller, key, value, for_user)


@verb
@_key_argument
@_global_option
def unset(caller: Caller, key: str, for_user: bool) -> Answer:
    """Take a setting out of the repository's .parallel-cc.json.

    Example: pcc config unset worktree.spares
    """
    return _changed(caller, key, None, for_user)


@verb
def list_(caller: Caller) -> Answer:
    """List every setting, with its value here and where that comes from.

    Example: pcc config list
    """

    def records() -> Iterator[Record | PccError]:
        problems = set()
        for setting in settings.known().values():
            try:
                yield _record(caller.config, setting)
            except PccError as error:
                if str(error) not in problems:
                    problems.add(str(error))
                    yield error

    return Answer(records())


def _changed(caller: Caller, key: str, value: str | None, for_user: bool) -> Answer:
    setting = config_edits.setting_named(key)
    config_edits.change(None if for_user else caller.repo, setting, value)
    record = _record(caller.config, setting)
    if record["source"] == "environment":
        log.say(f"{setting.variable} is set, and overrides the file.")
    elif for_user and record["source"] == "repository":
        log.say(f"this repository has its own {key}, which overrides yours.")
    return Answer([record])


def _record(config: Config, setting: Setting[Any]) -> Record:
    value, source = config.lookup(setting)
    if cli.for_person():
        value = config_edits.as_typed(setting, value)
    found = {"key": setting.key, "value": value, "source": source, "meaning": setting.meaning}
    return {"type": "setting", **found, "repo": config.repo.root if config.repo else None}


config = click.Group(
    "config",
    [get, set_, unset, list_],
    help="Read and change settings.\n\nExample: pcc config set worktree.spares 2",
)
