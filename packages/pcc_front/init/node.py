"""JavaScript projects: npm, pnpm, Yarn and Bun, with their workspaces."""

import re
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from pcc_front.init.project import Folder, Part, in_folder, strings, table

MANIFESTS = ("package.json",)
_MANAGER_OF = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "npm-shrinkwrap.json": "npm",
    "package-lock.json": "npm",
}
LOCKS = tuple(_MANAGER_OF)
# Install from the lock file; install with none; write the lock file again.
_COMMANDS = {
    "npm": ("ci", "install --no-package-lock", "install --package-lock-only --ignore-scripts"),
    "pnpm": (
        "install --frozen-lockfile",
        "install --no-lockfile",
        "install --lockfile-only --no-frozen-lockfile",
    ),
    "yarn": ("install --frozen-lockfile", "install --no-lockfile", "install --ignore-scripts"),
    "yarn 2": ("install --immutable", "install", "install --mode=update-lockfile"),
    "bun": ("install --frozen-lockfile", "install --no-save", "install --lockfile-only"),
}
_IN_EVERY_MEMBER = {
    "npm": "npm test --workspaces --if-present",
    "pnpm": "pnpm --recursive run test",
    "bun": "bun run --filter '*' test",
}
_NO_TESTS = re.compile(r"no tests?\b|^\s*(exit \d|true|:|echo [^&;|]*)?\s*$", re.IGNORECASE)
_NEVER_ENDS = re.compile(r"--watch(All)?(?![\w=-])|\bvitest (watch|dev)\b")
_BUILDS = re.compile(r"\b(build|turbo(?!.* --(parallel|only)\b)|nx|tsc)\b")
"""With those flags, turbo leaves out the tasks that the tests depend on."""


class _Member(NamedTuple):
    """A package of a workspace."""

    path: str
    """From the workspace's own folder."""
    package: dict[str, Any]


def read(folder: Folder) -> Part:
    package = folder.json("package.json")
    declared, _, version = str(package.get("packageManager")).partition("@")
    locks = [name for name in LOCKS if folder.has(name)]
    by_files = _MANAGER_OF[locks[0]] if locks else "npm"
    if not locks and folder.has("pnpm-workspace.yaml"):
        by_files = "pnpm"
    manager = declared if declared in _MANAGER_OF.values() else by_files
    lock = next((name for name in locks if _MANAGER_OF[name] == manager), None)
    is_modern = folder.has(".yarnrc.yml") or b"__metadata:" in folder.start_of("yarn.lock")
    is_modern |= declared == "yarn" and not version.startswith("1.")
    locked, unlocked, regenerate = _COMMANDS[
        "yarn 2" if manager == "yarn" and is_modern else manager
    ]
    setup = f"{manager} {locked if lock else unlocked}"
    test = _test(folder, package, manager)
    return Part(manager, setup, test, lock, f"{manager} {regenerate}")


def _test(folder: Folder, package: dict[str, Any], manager: str) -> str | None:
    members = _members(folder, package, manager)
    test = _own_test(package, manager) or _members_tests(members, manager)
    if not test:
        has_tests = any(re.search(r"[._](test|spec)\.[jt]sx?$", name) for name in folder.files)
        return "bun test" if manager == "bun" and has_tests else None
    scripts = table(package, "scripts")
    builds_itself = _BUILDS.search(f"{scripts.get('pretest')} {scripts.get('test')}")
    if builds_itself or not (unbuilt := _needed_but_unbuilt(folder, members)):
        return test
    if "build" in scripts:
        return f"{manager} run build && {test}"
    return " && ".join([*(in_folder(path, f"{manager} run build") for path in unbuilt), test])


def _own_test(package: dict[str, Any], manager: str) -> str | None:
    scripts = table(package, "scripts")
    for name in ("test", "test:ci", "test:run", "test:unit"):
        script = scripts.get(name)
        if (
            isinstance(script, str)
            and not _NO_TESTS.search(script)
            and not _NEVER_ENDS.search(script)
        ):
            # `bun test` is Bun's own runner, and not the script.
            command = "test" if name == "test" and manager != "bun" else f"run {name}"
            watches_unless_told = re.search(r"\b(react-scripts|craco) test", script)
            return f"{'CI=true ' if watches_unless_told else ''}{manager} {command}"
    return None


def _members_tests(members: list[_Member], manager: str) -> str | None:
    tests = [(path, package, _own_test(package, manager)) for path, package in members]
    plain = (f"{manager} test", f"{manager} run test")
    is_uniform = all(
        test in plain if test else "test" not in table(package, "scripts")
        for _, package, test in tests
    )
    each = [in_folder(path, test) for path, _, test in tests if test]
    if each and is_uniform and manager in _IN_EVERY_MEMBER:
        return _IN_EVERY_MEMBER[manager]
    return " && ".join(each) or None


def _needed_but_unbuilt(folder: Folder, members: list[_Member]) -> list[str]:
    """Return the members that others import, and whose entry point only their build makes."""
    kinds = ("dependencies", "devDependencies", "peerDependencies")
    needed = {name for _, package in members for kind in kinds for name in table(package, kind)}
    return [
        path
        for path, package in members
        if str(package.get("name")) in needed and "build" in table(package, "scripts")
        if re.search(
            r"\b(dist|build|lib|out)/", entry := f"{package.get('main')} {package.get('exports')}"
        )
        if not any(name in entry for name in folder.at(path).files if "/" in name)
    ]


def _members(folder: Folder, package: dict[str, Any], manager: str) -> list[_Member]:
    declared = package.get("workspaces")
    globs = strings(declared) or strings(table(declared).get("packages"))
    if manager == "pnpm":
        globs = pnpm_globs(folder.text("pnpm-workspace.yaml"))
    paths = (name.rpartition("/")[0] for name in folder.files if name.endswith("/package.json"))
    return [
        _Member(path, folder.at(path).json("package.json"))
        for path in paths
        if any(_matches(path, glob) for glob in globs)
        if not any(_matches(path, glob[1:]) for glob in globs if glob.startswith("!"))
    ]


def _matches(path: str, glob: str) -> bool:
    glob = glob.removeprefix("./").rstrip("/")
    return fnmatchcase(path, glob) and ("**" in glob or path.count("/") == glob.count("/"))


def pnpm_globs(text: str) -> list[str]:
    """Return the list `packages` of a pnpm-workspace.yaml, in block or flow style."""
    text = re.sub(r"(?m)(^|[ \t])#.*", "", text)
    found = re.search(r"""(?m)^["']?packages["']?[ \t]*:(.*(?:\n(?![^\s\]-]).*)*)""", text)
    items = re.findall(
        r""""([^"\n]*)"|'([^'\n]*)'|([^\s,\[\]-][^\s,\]]*)""", found[1] if found else ""
    )
    return ["".join(spellings) for spellings in items]
