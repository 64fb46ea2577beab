"""The settings, in both files and in the environment."""

import difflib
from collections.abc import Iterator
from typing import Any

from pcc_common import config, output, settings
from pcc_common.caller import Caller
from pcc_common.errors import PccError
from pcc_front.checks import BROKEN, OK, WARNING, Check


def the_settings(caller: Caller) -> Iterator[Check]:
    found = [file for file in (caller.config.user_file, caller.config.repo_file) if file]
    problems = [problem for file in found for problem in _in_file(caller.config, file)]
    for setting in settings.known().values():
        try:
            if value := config.in_environment(setting):
                config.checked(setting, value, setting.variable)
        except PccError as error:
            problems.append(Check("settings", BROKEN, str(error), "Change or unset the variable."))
    used = ", ".join(output.short_path(file.path) for file in found if file.content)
    yield from problems or [Check("settings", OK, used or "the defaults")]


def _in_file(lookup: config.Config, file: config.ConfigFile) -> Iterator[Check]:
    known, shown = settings.known(), output.short_path(file.path)
    try:
        given = {key: value for key in known if (value := file.get(key)) is not None}
        for key, value in given.items():
            config.checked(known[key], value, file.path)
    except PccError as error:
        yield Check("settings", BROKEN, str(error), f"Edit {shown}.")
        return
    for key in _unknown(file.values, set(known)):
        near = difflib.get_close_matches(key, known, 1)
        remedy = f"Did you mean {near[0]}?" if near else "See `pcc config list`."
        yield Check("settings", WARNING, f"{shown}: there is no setting {key}", remedy)
    ignored = ", ".join(key for key in given if known[key].needs_trust)
    if ignored and file is lookup.repo_file and not lookup.is_trusted:
        detail = f"{shown} is not trusted, so pcc ignores {ignored}"
        yield Check("settings", WARNING, detail, "Read it, then run `pcc trust`.")


def _unknown(values: dict[str, Any], known: set[str], prefix: str = "") -> Iterator[str]:
    for name, value in values.items():
        key = prefix + name
        if key not in known and key != "$schema":
            yield from _unknown(value, known, key + ".") if isinstance(value, dict) else [key]
