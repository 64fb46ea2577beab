"""What a native box must see of this machine for the programs on PATH to run, and no more."""

import glob
import os
from collections.abc import Iterable

from pcc_common.system.files import is_within

SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/nix/store")

_PROGRAM_FOLDERS = ("bin", "sbin", "shims", "condabin")
# What an installation keeps beside its programs. Named one by one, because the same folder may
# hold credentials, as ~/.cargo does.
_PARTS = (
    *("bin", "lib", "lib64", "libexec", "include", "share", "ssl", "conf", "pyvenv.cfg"),
    *("versions", "version", "installs", "plugins", "pyenv.d", "rbenv.d", "Cellar", "opt"),
)
# What shows a folder to be an installation. ~/Dropbox may have a bin/, a lib/ and a share/ too.
_MARKS = (
    *("conda-meta", "go.env", "libexec", "lib/node_modules", "lib/python[23].*", "lib/pypy*"),
    *("lib/ruby", "lib/perl5", "lib/php", "lib/erlang", "lib/rustlib", "lib/*.jar"),
    *("lib*/lib*.so*", "lib/lib*.dylib", "include/*.h"),
)
_PARTS_OF_GO = ("pkg", "src", "go.env", "VERSION")
# Version managers that look for their files under $HOME, which in a box is another.
_MANAGERS = {
    ".cargo/bin": ("RUSTUP_HOME", ".rustup"),
    ".asdf/shims": ("ASDF_DATA_DIR", ".asdf"),
    ".volta/bin": ("VOLTA_HOME", ".volta"),
    ".local/share/mise/shims": ("MISE_DATA_DIR", ".local/share/mise"),
}


class Toolchains:
    """Finds the host's folders that the programs on PATH need.

    PRIVATE names those that must not be shown whole: the home, the store and so on.
    """

    def __init__(self, search_path: str, private: Iterable[str]) -> None:
        self.private = [os.path.realpath(path) for path in private]
        self.home = os.path.realpath(os.path.expanduser("~"))
        self.shown: set[str] = set()
        """Real paths of files and folders."""
        self.links: dict[str, str] = {}
        """The symbolic links on the way to them."""
        self.programs: dict[str, dict[str, str]] = {}
        """For each folder of PATH, those of its programs that are links, and their real paths."""
        self.variables: dict[str, str] = {}
        self._scanned: dict[str, dict[str, str]] = {}
        for entry in dict.fromkeys(search_path.split(":")):
            if os.path.isabs(entry) and os.path.isdir(entry) and self._may_show(entry):
                self.programs[entry] = self._add_folder(self.follow(entry))
                self._add_manager(entry)

    def follow(self, path: str) -> str:
        """Return the real path, and note each link that leads there."""
        real, ahead, hops = "/", path.split("/"), 0
        while ahead and hops < 40:
            step = os.path.normpath(os.path.join(real, ahead.pop(0)))
            if os.path.islink(step):
                target = self.links[step] = os.readlink(step)
                real = "/" if target.startswith("/") else real
                ahead, hops = target.split("/") + ahead, hops + 1
            else:
                real = step
        return real

    def show(self, path: str) -> None:
        if os.path.exists(path) and self._may_show(path):
            self.shown.add(self.follow(path))

    def _may_show(self, path: str) -> bool:
        real = os.path.realpath(path)
        holds_private = any(is_within(private, real) for private in self.private)
        return not holds_private and not _is_checkout(real) and real not in ("/tmp", "/run", "/var")

    def _add_folder(self, folder: str) -> dict[str, str]:
        if folder in self._scanned:
            return self._scanned[folder]
        linked = self._scanned[folder] = {}
        self._add_installation(folder)
        try:
            links = [entry for entry in os.scandir(folder) if entry.is_symlink()]
        except OSError:
            return linked
        for link in links:
            if _is_system(folder) and _is_system(os.path.join(folder, os.readlink(link))):
                continue
            if os.path.isfile(link) and os.access(link, os.X_OK):
                linked[link.name] = self.follow(link.path)
                self._add_program(linked[link.name])
        return linked

    def _add_program(self, program: str) -> None:
        folder = os.path.dirname(program)
        if _is_system(program):
            return
        if "/node_modules/" in program:
            self._add_installation(folder)
        elif os.path.basename(folder) in _PROGRAM_FOLDERS and self._may_show(folder):
            self._add_folder(folder)
        self.shown.add(program)

    def _add_installation(self, folder: str) -> None:
        if _is_system(folder):
            return
        self.show(folder)
        prefix, name = os.path.split(folder)
        if "/node_modules/" in folder:
            self.show(folder.partition("/node_modules/")[0] + "/node_modules")
        elif prefix == f"{self.home}/.local":
            self.show(f"{prefix}/lib")
        elif name in _PROGRAM_FOLDERS and _is_installation(prefix) and self._may_show_parts(prefix):
            is_go = os.path.exists(f"{prefix}/go.env")
            for part in _PARTS + _PARTS_OF_GO * is_go:
                self.show(f"{prefix}/{part}")

    def _may_show_parts(self, prefix: str) -> bool:
        return not any(is_within(private, prefix) for private in self.private)

    def _add_manager(self, entry: str) -> None:
        for programs, (variable, data) in _MANAGERS.items():
            if os.path.realpath(entry) == f"{self.home}/{programs}":
                self.variables[variable] = os.environ.get(variable) or f"{self.home}/{data}"
                self.show(self.variables[variable])


def _is_system(path: str) -> bool:
    return os.path.normpath(path).startswith(_UNDER_SYSTEM)


_UNDER_SYSTEM = tuple(f"{folder}/" for folder in SYSTEM)


def _is_checkout(folder: str) -> bool:
    return os.path.exists(f"{folder}/.git") and not _has_installed_versions(folder)


def _has_installed_versions(folder: str) -> bool:
    """Whether FOLDER is a version manager's.

    pyenv, rbenv, asdf and Homebrew are installed by cloning them.
    """
    return any(os.path.isdir(f"{folder}/{name}") for name in ("shims", "Cellar"))


def _is_installation(prefix: str) -> bool:
    """Whether PREFIX holds an installed program, and not a project.

    A project's own bin/ may be on PATH, and the lib/ beside it is then its source.
    """
    if _has_installed_versions(prefix) or os.path.exists(f"{prefix}/pyvenv.cfg"):
        return True
    if not is_within(prefix, "/opt") and not any(glob.glob(m, root_dir=prefix) for m in _MARKS):
        return False
    folder = prefix
    while folder != "/" and folder != os.path.expanduser("~"):
        if os.path.exists(f"{folder}/.git"):
            hidden = os.path.relpath(prefix, folder).startswith(".") and folder != prefix
            return hidden or not _is_checkout(folder) or os.path.exists(f"{folder}/nvm.sh")
        folder = os.path.dirname(folder)
    return True
