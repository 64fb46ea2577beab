"""Python projects: uv, Poetry and pip."""

import configparser
import re
import shlex
from typing import Any, NamedTuple

from pcc_front.init.project import Folder, Part, strings, table

MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt", "uv.lock", "poetry.lock")
LOCKS = ("uv.lock", "poetry.lock")
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_REQUIREMENTS = re.compile(
    r"requirements([-_./](base|dev|tests?|testing))?\.txt|(dev|tests?)[-_]requirements\.txt"
)
_PYTEST = re.compile(r"\s*pytest", re.IGNORECASE)
_PLAIN_REQUIREMENT = re.compile(r"\w[^:{}]*")
_USUAL_NAMES = ("test", "tests", "testing", "dev")


class _TestNeeds(NamedTuple):
    """The dependency group or the extra that brings what the tests need."""

    group: str | None
    extra: str | None
    has_pytest: bool


def read(folder: Folder) -> Part | None:
    project = folder.toml("pyproject.toml")
    tools = table(project, "tool")
    if "project" in project or "uv" in tools:
        is_uv = "uv" in tools and not folder.has("poetry.lock")
        if folder.has("uv.lock") or is_uv or _has_ignored_uv_lock(folder):
            return _uv(folder, project)
    if folder.has("poetry.lock") or "poetry" in tools:
        return _poetry(folder, project)
    return _pip(folder, project)


def _has_ignored_uv_lock(folder: Folder) -> bool:
    """Whether this is a library that uses uv and does not commit its lock file."""
    return folder.is_present("uv.lock") and not folder.has("poetry.lock")


def _uv(folder: Folder, project: dict[str, Any]) -> Part:
    uv, needs = table(project, "tool", "uv"), _test_needs(project)
    lock = folder.first("uv.lock")
    flags = ["--frozen"] * bool(lock) + ["--all-packages"] * ("workspace" in uv)
    defaults = uv.get("default-groups", ["dev"])
    if needs.group and defaults != "all" and needs.group not in strings(defaults):
        flags += ["--group", needs.group]
    if needs.extra:
        flags += ["--extra", needs.extra]
    run = shlex.join(["uv", "run", *flags])
    is_locked = b'\nname = "pytest"' in folder.start_of("uv.lock", 1 << 24)
    if "workspace" in uv and is_locked and not needs.has_pytest:
        # It is a member's, in a group or an extra that only that member's file names.
        flags += ["--all-groups"]
        run, needs = f"{run} --all-groups", needs._replace(has_pytest=True)
    test = _test(folder, needs.has_pytest)
    if test == "pytest" and not needs.has_pytest:
        test = "--with pytest pytest"
    setup = shlex.join(["uv", "sync", *flags])
    return Part("uv", setup, test and f"{run} {test}", lock, "uv lock", f"{run} ")


def _poetry(folder: Folder, project: dict[str, Any]) -> Part:
    poetry, needs = table(project, "tool", "poetry"), _test_needs(project)
    # In the workspace, the environment goes when the workspace does.
    words = ["POETRY_VIRTUALENVS_IN_PROJECT=true", "poetry", "install", "--no-interaction"]
    if needs.group and table(poetry, "group", needs.group).get("optional"):
        words += ["--with", needs.group]
    if needs.extra:
        words += ["--extras", needs.extra]
    setup, test = shlex.join(words), _test(folder, needs.has_pytest)
    if test == "pytest" and not needs.has_pytest:
        setup += " && poetry run pip install -q pytest"
    # Before version 2, a bare `poetry lock` also upgrades every package.
    is_old = b"by Poetry 1." in folder.start_of("poetry.lock")
    regenerate = "poetry lock" + " --no-update" * is_old
    lock = folder.first("poetry.lock")
    return Part("poetry", setup, test and f"poetry run {test}", lock, regenerate, "poetry run ")


def _pip(folder: Folder, project: dict[str, Any]) -> Part | None:
    lists = list(filter(_REQUIREMENTS.fullmatch, folder.files))
    is_package = folder.has("setup.py") or bool({"project", "build-system"} & project.keys())
    has_code = any(name.endswith(".py") for name in folder.files)
    if not (is_package or (lists and has_code)):
        return None
    needs = _test_needs(project)
    listed = (line for name in lists for line in folder.text(name, strict=False).split("\n"))
    has_pytest = needs.has_pytest or any(map(_PYTEST.match, listed))
    wanted = [word for name in lists for word in ("-r", name)]
    if is_package:
        wanted += ["-e", f".[{needs.extra}]" if needs.extra else "."]
    steps = ["python3 -m venv .venv"]
    if not folder.is_ignored(".venv/pyvenv.cfg"):
        steps.append("echo '*' > .venv/.gitignore")
    if needs.group in table(project, "dependency-groups"):
        steps.append(".venv/bin/pip install -q 'pip>=25.1'")
        wanted += ["--group", str(needs.group)]
    if not has_pytest:
        wanted += (of_tox := _tox_requirements(folder))
        has_pytest = any(map(_PYTEST.match, of_tox))
    test = _test(folder, has_pytest)
    wanted += ["pytest"] * (test == "pytest" and not has_pytest)
    steps.append(shlex.join([".venv/bin/pip", "install", "-q", *wanted]))
    # Unlike its script, `-m pytest` lets the tests import code that is not installed.
    test = ".venv/bin/" + test.replace("pytest", "python -m pytest") if test else None
    return Part("python3", " && ".join(steps), test, activate='PATH="$PWD/.venv/bin:$PATH" ')


def _tox_requirements(folder: Folder) -> list[str]:
    """Return the packages that tox installs for every run of the tests."""
    if not folder.has("tox.ini"):
        return []
    tox = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes="#")
    try:
        tox.read_string(folder.text("tox.ini", strict=False))
    except configparser.Error:
        return []
    lines = tox.get("testenv", "deps", fallback="").split("\n")
    return list(filter(_PLAIN_REQUIREMENT.fullmatch, lines))


def _test(folder: Folder, has_pytest: bool) -> str | None:
    """Return the test command. pytest also runs unittest's tests, and fails if it finds none."""
    if not any(map(_TEST_FILE.search, folder.files)):
        return None
    return "python manage.py test" if folder.has("manage.py") and not has_pytest else "pytest"


def _test_needs(project: dict[str, Any]) -> _TestNeeds:
    poetry = table(project, "tool", "poetry")
    declared = table(project, "dependency-groups")
    groups = {name: _group(declared, name) for name in declared}
    groups |= {n: list(table(g, "dependencies")) for n, g in table(poetry, "group").items()}
    extras = table(project, "project", "optional-dependencies") | table(poetry, "extras")
    always = [
        *strings(table(project, "project").get("dependencies")),
        *strings(table(project, "tool", "uv").get("dev-dependencies")),
        *table(poetry, "dev-dependencies"),
    ]
    if any(map(_PYTEST.match, always)):
        return _TestNeeds(None, None, True)
    if group := _with_pytest(groups):
        return _TestNeeds(group, None, True)
    if extra := _with_pytest(extras):
        return _TestNeeds(None, extra, True)
    group, extra = (next((n for n in _USUAL_NAMES if n in kind), None) for kind in (groups, extras))
    return _TestNeeds(group, extra, any(map(_PYTEST.match, table(poetry, "dependencies"))))


def _group(declared: dict[str, Any], name: str) -> list[str]:
    """Return a dependency group's requirements, with those of the groups that it includes."""
    names, found = [name], []
    for one in names:
        entries = declared[one] if isinstance(declared.get(one), list) else []
        found += strings(entries)
        included = strings([table(entry).get("include-group") for entry in entries])
        names += [other for other in included if other not in names]
    return found


def _with_pytest(lists: dict[str, Any]) -> str | None:
    having = [name for name, needs in lists.items() if any(map(_PYTEST.match, strings(needs)))]
    return next((name for name in _USUAL_NAMES if name in having), next(iter(having), None))
