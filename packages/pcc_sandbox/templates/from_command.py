"""The template that the setting `task.setup` stands for.

A cached set-up sees only the lock files, and the user's one command may need the source too. So it
runs among the lock files first. It runs again in each box, with the caches that the first run
filled, if it failed there or if it builds or installs the project itself.
"""

import re
import shlex

_LOCK_FILES = [
    *("package.json", "package-lock.json", "npm-shrinkwrap.json", "pnpm-*.yaml", "bun.lockb"),
    *(".npmrc", ".yarnrc", ".yarnrc.yml", "*.lock", "go.mod", "go.sum", "Cargo.toml", "Gemfile"),
    *("pyproject.toml", "setup.cfg", "Pipfile", "*requirements*.txt", "constraints*.txt"),
    *("**/requirements/*.txt", "composer.json", "pom.xml", "*.csproj", "packages.lock.json"),
]
_USES_SOURCE = re.compile(
    r"\b(build|compile|generate|make|just|tsc|sync|develop|run|(poetry|pdm|flit) install)\b"
    r"|\s(-e|--editable)\b|\s['\"]?\.(/?['\"]?(\s|;|$)|\[|/\w)|\*|\|\||\bif\b|\[ |\btest -"
)
"""Signs of a command that may pass without the source and yet leave something else than with it."""
_DONE = '"$HOME/.task-setup-done"'


def fields(command: str) -> dict[str, object]:
    """Return the keys of the template that runs COMMAND."""
    run = f"sh -c {shlex.quote(command)}"
    passed = ":" if _USES_SOURCE.search(command) else f"touch {_DONE}"
    undo = "find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +"
    return {
        "description": "The setting task.setup",
        "lockFiles": _LOCK_FILES,
        "setup": f'[ -z "$PCC_ONLY_LOCK_FILES" ] || if {run}; then {passed}; else {undo}; fi',
        "postSetup": f"[ -e {_DONE} ] || {run}",
    }
