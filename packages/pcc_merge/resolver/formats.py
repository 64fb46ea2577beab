"""Tell from a file's name how it is merged, if not by a grammar. Rules load only when needed."""

import os
import re
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pcc_merge.resolver.text.entries import Format

# Each with the command that usually makes it again.
LOCK_FILES = {
    "Cargo.lock": "cargo update --workspace",
    "uv.lock": "uv lock",
    "poetry.lock": "poetry lock",
    "pdm.lock": "pdm lock --update-reuse",
    "Pipfile.lock": "pipenv lock",
    "pixi.lock": "pixi lock",
    "package-lock.json": "npm install --package-lock-only",
    "npm-shrinkwrap.json": "npm install --package-lock-only",
    "pnpm-lock.yaml": "pnpm install --lockfile-only --no-frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install --lockfile-only",
    "bun.lockb": "bun install",
    "deno.lock": "deno install",
    "Gemfile.lock": "bundle lock",
    "composer.lock": "composer update --minimal-changes --no-install",
    "packages.lock.json": "dotnet restore --force-evaluate",
    "Package.resolved": "swift package resolve",
    "Podfile.lock": "pod install",
    "pubspec.lock": "dart pub get",
    "mix.lock": "mix deps.get",
    "flake.lock": "nix flake lock",
    "gradle.lockfile": "./gradlew dependencies --write-locks",
}

# A pattern for the end of a path in lower case, and a class in the folder `text`.
_LINE_SETS = {
    r"/[^/]*\.[\w-]*ignore": "line_sets.IgnorePatterns",
    r"/codeowners|/\.gitattributes": "line_sets.PathRules",
    r"(requirements|constraints)[\w.-]*(/[\w.-]+)?\.(txt|in)": "line_sets.Requirements",
    r"[/.]env\.(example|sample|template|dist|defaults)|/\.env(\.[\w.-]+)?": "line_sets.Variables",
    r"\.(env|properties)": "line_sets.Variables",
    r"/go\.(mod|work)": "line_sets.GoModule",
    r"/go(\.work)?\.sum": "line_sets.GoChecksums",
    r"\.(jsonl|ndjson)": "line_sets.JsonLines",
    r"\.ini|/setup\.cfg|/\.(flake8|coveragerc|gitmodules)": "sections.Ini",
    r"/(gnu)?makefile(\.(common|am|in))?|\.mk": "sections.Makefile",
}
_MARKUP = {".md": "markdown", ".mdx": "markdown", ".markdown": "markdown", ".rst": "rst"}
_CHANGELOG = r"change|history|news|release|upgrad|whats.?new"
_NAME_LISTS = ("authors", "contributors", "thanks", "maintainers", "credits")


def for_path(path: str) -> "Format | None":
    """Return the rules for a document or a set of lines, or None for any other file."""
    whole = "/" + path.lower()
    for pattern, name in _LINE_SETS.items():
        if re.search(f"(?:{pattern})$", whole):
            module, _, rules = name.partition(".")
            found: Format = getattr(import_module(f"{__package__}.text.{module}"), rules)()
            return found
    stem, suffix = os.path.splitext(os.path.basename(whole))
    is_changelog = bool(re.search(_CHANGELOG, stem))
    is_named = stem in (*_NAME_LISTS, "readme", "todo") or is_changelog
    is_plain = (suffix == ".txt" and stem != "cmakelists") or (
        is_named and suffix in ("", ".rdoc", ".adoc") and not _is_program(path)
    )
    if suffix not in _MARKUP and not is_plain:
        return None
    from pcc_merge.resolver.text.documents import Document

    is_list = is_plain and stem in _NAME_LISTS
    return Document(_MARKUP.get(suffix, "plain"), is_changelog=is_changelog, is_list=is_list)


def _is_program(path: str) -> bool:
    """Tell a script such as `bin/release` from a document such as `RELEASES`."""
    name = os.path.basename(path)
    return name.islower() and name not in ("changelog", "changes", "history", "news", "authors")
