"""What a template says, and where templates are found."""

import os
import re
import tomllib
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, TypeVar

from pcc_common import places
from pcc_common.config import SIZE_LIMIT, Config
from pcc_common.errors import UsageError
from pcc_common.settings import Setting
from pcc_common.settings.shared import BOX_SETUP
from pcc_common.system import files
from pcc_sandbox import settings
from pcc_sandbox.templates import from_command

T = TypeVar("T")

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}")
_VARIABLE = re.compile(r"(?!HOME$|PCC_)[A-Za-z_][A-Za-z0-9_]*")


class Template(NamedTuple):
    name: str
    source: str
    path: str
    description: str | None
    image: str | None
    e2b_template: str | None
    requires: dict[str, str]
    variables: dict[str, str]
    lock_files: list[str]
    setup: list[str]
    post_setup: list[str]


class WithImage(Config):
    """A configuration in which a template's image overrides those of the files."""

    def __init__(self, config: Config, template: Template) -> None:
        vars(self).update(vars(config))
        self._images: dict[str, Any] = {
            settings.DOCKER_IMAGE.key: template.image,
            settings.E2B_TEMPLATE.key: template.e2b_template,
        }

    def lookup(self, setting: Setting[T], *, warn: bool = True) -> tuple[T, str]:
        image = self._images.get(setting.key)
        if image and not os.environ.get(setting.variable):
            return image, "template"
        return super().lookup(setting, warn=warn)


def available(config: Config) -> dict[str, Callable[[], Template]]:
    """Return a reader for each template, by name.

    Each is read only when it is called, so that a broken one spoils no other.
    """
    found: dict[str, Callable[[], Template]] = {}
    folders = {"built_in": os.path.dirname(__file__), "user": places.user_config("templates")}
    for source, folder in folders.items():
        for file in os.listdir(folder) if os.path.isdir(folder) else ():
            if file.endswith(".toml") and not file.startswith("."):
                found[file[:-5]] = partial(_read, file[:-5], source, os.path.join(folder, file))
    inline, source = config.lookup(settings.TEMPLATES)
    holder = config.repo_file if source == "repository" and config.repo_file else config.user_file
    path = settings.TEMPLATES.variable if source == "environment" else holder.path
    for name, fields in inline.items():
        found[name] = partial(_parse, name, source, path, fields)
    if command := config.get(BOX_SETUP):
        found[BOX_SETUP.key] = partial(_of_setting, config, command)
    return dict(sorted(found.items()))


def named(config: Config, name: str) -> Template:
    if name not in (known := available(config)):
        raise UsageError(
            f"there is no template {name!r}. There are: {', '.join(known)}.", code="not_found"
        )
    return known[name]()


def _of_setting(config: Config, command: str) -> Template:
    source = config.lookup(BOX_SETUP)[1]
    holder = config.repo_file if source == "repository" and config.repo_file else config.user_file
    path = BOX_SETUP.variable if source == "environment" else holder.path
    return _parse(BOX_SETUP.key, source, path, from_command.fields(command))


def _read(name: str, source: str, path: str) -> Template:
    if not os.path.isfile(path) or os.path.getsize(path) > SIZE_LIMIT:
        raise UsageError(f"{path} is not a file of 1 MiB at most. Mend it.", code="config")
    try:
        fields = tomllib.loads(files.decode(files.read(path) or b"", path))
    except RecursionError:
        raise UsageError(f"{path} is nested too deeply. Flatten it.", code="config") from None
    except ValueError as error:
        raise UsageError(f"{path}: not valid TOML: {error}. Mend it.", code="config") from None
    return _parse(name, source, path, fields)


def _parse(name: str, source: str, path: str, fields: dict[str, Any]) -> Template:
    if not _NAME.fullmatch(name):
        raise UsageError(f"{path}: {name!r} cannot name a template. Use letters, digits and -.")
    where = f"{path}: in the template {name}"
    if unknown := [key for key in fields if key not in _FIELDS]:
        problem = f"{where}, {unknown[0]!r} is not a key. There are: {', '.join(_FIELDS)}."
        raise UsageError(problem, code="config")
    values: list[Any] = []
    for key, parse in _FIELDS.items():
        try:
            values.append(parse(fields.get(key)))
        except ValueError as error:
            raise UsageError(f"{where}, {key} {error}.", code="config") from None
    return Template(name, source, path, *values)


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _text(value: Any) -> str | None:
    if value is not None and not _is_text(value):
        raise ValueError("must be a string")
    return (value or "").strip() or None


def _texts(value: Any) -> list[str]:
    items = [] if value is None else value if isinstance(value, list) else [value]
    if not all(map(_is_text, items)):
        raise ValueError("must be a string, or a list of strings")
    return [item.strip() for item in items if item.strip()]


def _patterns(value: Any) -> list[str]:
    if any(".." in pattern.split("/") for pattern in _texts(value)):
        raise ValueError("must stay inside the project: take out the ..")
    return [re.sub(r"^\./", "/", pattern) for pattern in _texts(value)]


def _table(value: Any) -> dict[str, str]:
    if value is not None and not isinstance(value, dict):
        raise ValueError("must be a table of names and strings")
    for name, item in (value or {}).items():
        if name in _FIELDS:
            raise ValueError(f"holds {name}. Move that line above the first [table]")
        # As a number, 3.10 would be 3.1.
        if not _is_text(item):
            raise ValueError(f"must hold strings. Put the value of {name} in quotes")
    return value or {}


def _versions(value: Any) -> dict[str, str]:
    for program, version in _table(value).items():
        if not _NAME.fullmatch(program) or not re.fullmatch(r"([0-9]+(\.[0-9]+)*)?", version):
            raise ValueError(f'must look like node = "20", which {program} = "{version}" does not')
    return _table(value)


def _variables(value: Any) -> dict[str, str]:
    if wrong := [name for name in _table(value) if not _VARIABLE.fullmatch(name)]:
        raise ValueError(f"cannot set {wrong[0]!r}. Use another name")
    return _table(value)


_FIELDS: dict[str, Callable[[Any], object]] = {
    "description": _text,
    "image": _text,
    "e2bTemplate": _text,
    "requires": _versions,
    "variables": _variables,
    "lockFiles": _patterns,
    "setup": _texts,
    "postSetup": _texts,
}
