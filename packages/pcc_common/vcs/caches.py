"""Ignored files that a program will simply make again."""

import os

NAMES = frozenset(
    {
        ".DS_Store",
        ".eslintcache",
        ".gradle",
        ".mypy_cache",
        ".next",
        ".nox",
        ".nuxt",
        ".parcel-cache",
        ".pytest_cache",
        ".ruff_cache",
        ".svelte-kit",
        ".tox",
        ".turbo",
        "__pycache__",
        "node_modules",
    }
)


def is_cache(path: str) -> bool:
    """Whether PATH is a cache or a virtual environment, by its name or by a marker file."""
    return os.path.basename(path) in NAMES or any(
        os.path.isfile(os.path.join(path, mark)) for mark in ("CACHEDIR.TAG", "pyvenv.cfg")
    )
