"""Whether a repair changed the test command's script, or the settings of what it runs."""

import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from pcc_task.repairing.checks import weakened_tests
from pcc_task.repairing.checks.versions import Version, Versions, is_comment

_SETTINGS_FILES = (
    *(".parallel-cc.json", ".gitlab-ci.yml", ".pre-commit-config.yaml"),
    *("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py", "tox.ini"),
    *("tox.toml", "noxfile.py", ".coveragerc", "sitecustomize.py", "mypy.ini", "*ruff.toml"),
    *("jest.config.*", "jest.setup.*", "vitest.*", ".mocharc*", "karma.conf.*", "ava.config.*"),
    *("playwright.config.*", "cypress.config.*", ".nycrc*", ".eslintrc*", "eslint.config.*"),
    *(".rspec", "phpunit.xml*", "nextest.toml", "*.runsettings", "junit-platform.properties"),
)
_WORKFLOWS = (".github/workflows/", ".circleci/")
# In these files only some sections are about tests. The rest, such as dependencies, may change.
_SECTIONS = {
    "pyproject.toml": r"tool\.(pytest|coverage|tox|mypy|ruff|pyright|poe|(hatch|pdm).*scripts)",
    "setup.cfg": r"(tool:pytest|coverage|tox|testenv|mypy|flake8|aliases)",
    "package.json": r"(scripts|jest|mocha|ava|vitest|nyc|c8)\b",
    "composer.json": r"scripts\b",
    "deno.json": r"(tasks|test)\b",
    "Cargo.toml": r"(test|profile\.test|workspace\.(default-|exclude)|.*\.(auto|doc)?tests?$)",
}
_LINES = {
    "pom.xml": r"(?i)skip|exclude|testFailureIgnore",
    "build.gradle": r"(?i)enabled|exclude|ignoreFailures|onlyIf",
    "build.gradle.kts": r"(?i)enabled|exclude|ignoreFailures|onlyIf",
}
_RECIPES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
    "rake": ("Rakefile",),
}
_INTERPRETER = re.compile(r"(ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|deno|bun|tsx|source|\.")
_WRAPPERS = frozenset({"env", "exec", "time", "timeout", "nice", "uv", "poetry", "run", "npx"})
_SETTINGS_FLAG = re.compile(r"(?:--(?:config|rcfile|settings)[\w-]*[= ]|pytest.* -c )(\S+)")


def programs(command: str) -> list[str]:
    """Return the paths that a shell command would run, or take its settings from, if they exist."""
    found, folder = [], ""
    for simple in re.split(r"[;&|\n()]+", re.sub("[\"']", " ", command)):
        words = [w for w in simple.split() if not re.match(r"\w+=|\d", w) and w not in _WRAPPERS]
        if words[:1] == ["cd"] and words[1:]:
            folder = posixpath.join(folder, words[1])
            continue
        paths = [*_run_by(words), *_SETTINGS_FLAG.findall(simple)]
        found += [posixpath.normpath(posixpath.join(folder, path)) for path in paths]
    return found


def _run_by(words: list[str]) -> Iterator[str]:
    for index, word in enumerate(words):
        if word.startswith("-"):
            continue
        yield word
        yield from _RECIPES.get(word, ())
        if words[index - 1] == "-m":
            # A module of that name in the project would be run instead of the installed one.
            yield from (word.replace(".", "/") + end for end in (".py", "/__main__.py"))
        if not _INTERPRETER.fullmatch(posixpath.basename(word)):
            return


def are_tests(files: Versions, paths: list[str]) -> set[str]:
    """Return those of the command's programs that may change: tests, and the work itself."""
    own = files.fork.differences(files.own)
    return {
        path
        for path in paths
        if weakened_tests.defines_tests(files.combined.text(path))
        or (path in own and re.search(r"\.(py|[cm]?[jt]s|rb|pl|php)$", path))
    }


def changed_paths(files: Versions, run: list[str]) -> list[str]:
    """Return the files where the repair changed how tests run. RUN are the command's programs."""
    callers = "\n".join(files.combined.text(path) for path in (*run, "package.json"))
    scripts = set(run) - are_tests(files, run)
    scripts |= {path for path in files.touched if _is_script(files, path) and path in callers}
    return [
        path
        for path in files.touched
        if (path in scripts or _is_settings(path)) and _is_changed(files, path)
    ]


def _is_script(files: Versions, path: str) -> bool:
    is_shell = re.match(r"#!.*\b(ba|z|da)?sh\b", files.combined.text(path))
    return bool(is_shell) or path.endswith((".sh", ".mk"))


def _is_settings(path: str) -> bool:
    name = posixpath.basename(path)
    is_known = name in _SECTIONS or name in _LINES or path.startswith(_WORKFLOWS)
    return is_known or any(fnmatchcase(name, pattern) for pattern in _SETTINGS_FILES)


def _is_changed(files: Versions, path: str) -> bool:
    """A conflict there must be settled, but only with what the two sides have."""
    repaired = _settings(files.repaired, path)
    if path not in files.conflicts:
        return repaired != _settings(files.combined, path)
    own, target = (set(_settings(side, path)) for side in (files.own, files.target))
    return not own & target <= set(repaired) <= own | target


def _settings(version: Version, path: str) -> list[str]:
    name, text = posixpath.basename(path), version.text(path)
    if name in _SECTIONS:
        try:
            values = _flattened(_parsed(name, text))
            return sorted(f"{k}={v!r}" for k, v in values if re.match(_SECTIONS[name], k))
        except (ValueError, RecursionError, configparser.Error):
            pass  # Then any line may be a setting.
    lines = (line.strip() for line in text.splitlines() if not is_comment(line))
    return [line for line in lines if line and re.search(_LINES.get(name, ""), line)]


def _parsed(name: str, text: str) -> Any:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith(".json"):
        return json.loads(text or "{}")
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    return {section: dict(parser[section]) for section in parser.sections()}


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, f"{key}.{name}" if key else name)
    else:
        yield key, value
