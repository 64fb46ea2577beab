"""The targets of a Makefile, and the recipes of a justfile."""

import re
from collections.abc import Sequence

from pcc_front.init.project import Folder

_MAKE_RULE = re.compile(r"^ *([^\s:=#][^:=#\n]*)::?(?![:=])(?![^\n;#]*=)", re.MULTILINE)
# A recipe counts if each of its parameters has a default or is `*rest`.
_DEFAULT = r"""=(?:"[^"\n]*"|'[^'\n]*'|`[^`\n]*`|\([^)\n]*\)|[\w-]+)"""
_JUST_RECIPE = re.compile(
    rf"^@?([\w-]+)(?:[ \t]+(?:\*\$?[\w-]+|\+?\$?[\w-]+(?==))(?:{_DEFAULT})?)*[ \t]*:(?!=)"
    r"|^alias[ \t]+([\w-]+)",
    re.MULTILINE,
)


def make_targets(text: str) -> set[str]:
    text = re.sub(r"(?ms)^define\b.*?^endef\b", "", text.replace("\\\n", " "))
    return {name for names in _MAKE_RULE.findall(text) for name in names.split()}


def just_recipes(text: str) -> set[str]:
    return {recipe or alias for recipe, alias in _JUST_RECIPE.findall(text)}


_RUNNERS = (
    ("just", ("justfile", "Justfile", ".justfile"), just_recipes),
    ("make", ("GNUmakefile", "makefile", "Makefile"), make_targets),
)


def command(folder: Folder, names: Sequence[str]) -> str | None:
    """Return the command for the first of NAMES that FOLDER's justfile or Makefile has."""
    for program, file_names, parse in _RUNNERS:
        if file := folder.first(*file_names):
            # Only names are wanted, and neither program minds what a comment is written in.
            present = parse(folder.text(file, strict=False))
            if name := next(filter(present.__contains__, names), None):
                return f"{program} {name}"
    return None
