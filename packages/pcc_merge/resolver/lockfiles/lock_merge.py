"""Merge a lock file by the rules of the tool that writes it."""

from importlib import import_module

from pcc_merge.resolver.hunks import Versions
from pcc_merge.resolver.outcomes import Merged
from pcc_merge.resolver.strategies import Strategy, UnsettledError

MODULES = {
    "Cargo.lock": "toml_locks",
    "uv.lock": "toml_locks",
    "poetry.lock": "toml_locks",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-lock.yaml": "pnpm",
}


def merge(versions: Versions, name: str) -> Merged:
    if name not in MODULES:
        raise UnsettledError("This lock file cannot be checked for consistency.")
    rules = import_module(f"{__package__}.{MODULES[name]}")
    newline = "\r\n" if b"\r\n" in versions.ours else "\n"
    try:
        text: str = rules.merge(*(text.decode().replace("\r\n", "\n") for text in versions))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UnsettledError("This lock file is not in a form that can be checked.") from None
    return Merged(text.replace("\n", newline).encode(), Strategy.LOCKFILE)
