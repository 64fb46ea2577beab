"""The languages, one file each. A grammar is loaded only when a file needs it."""

import os
from importlib import import_module

from pcc_merge.resolver.language import Language

# A file that has no suffix is listed by its name.
SUFFIXES = {
    "c": (".c",),
    "cpp": (".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx"),
    "csharp": (".cs",),
    "css": (".css",),
    "go": (".go",),
    "java": (".java",),
    "javascript": (".js", ".jsx", ".mjs", ".cjs"),
    "json": (".json", ".jsonc"),
    "kotlin": (".kt", ".kts"),
    "php": (".php",),
    "python": (".py", ".pyi"),
    "ruby": (".rb", ".rake", ".gemspec", ".ru", ".podspec", "gemfile", "rakefile", "podfile"),
    "rust": (".rs",),
    "shell": (".sh", ".bash"),
    "swift": (".swift",),
    "toml": (".toml",),
    "tsx": (".tsx",),
    "typescript": (".ts", ".mts", ".cts"),
    "xml": (
        ".xml",
        ".csproj",
        ".fsproj",
        ".vbproj",
        ".vcxproj",
        ".props",
        ".targets",
        ".slnx",
        ".nuspec",
        ".resx",
    ),
    "yaml": (".yaml", ".yml"),
}


def for_path(path: str) -> Language | None:
    stem, suffix = os.path.splitext(os.path.basename(path).lower())
    for name, suffixes in SUFFIXES.items():
        if (suffix or stem) in suffixes:
            language: Language = import_module(f"{__name__}.{name}").LANGUAGE
            return language
    return None
