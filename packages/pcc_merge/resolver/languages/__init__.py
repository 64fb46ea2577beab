"""The languages, one file each. A grammar is loaded only when a file needs it."""

import os
from importlib import import_module

from pcc_merge.resolver.language import Language

SUFFIXES = {
    "go": (".go",),
    "java": (".java",),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "json": (".json", ".jsonc"),
    "python": (".py", ".pyi"),
    "rust": (".rs",),
    "toml": (".toml",),
    "tsx": (".tsx",),
    "typescript": (".ts", ".mts", ".cts"),
    "yaml": (".yaml", ".yml"),
}


def for_path(path: str) -> Language | None:
    suffix = os.path.splitext(path)[1].lower()
    for name, suffixes in SUFFIXES.items():
        if suffix in suffixes:
            language: Language = import_module(f"{__name__}.{name}").LANGUAGE
            return language
    return None
