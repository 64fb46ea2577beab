"""The package registries of the user's own npm and pip, with no credentials, for a box."""

import json
import os
import re
import shlex
import shutil
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from pcc_common import places
from pcc_common.errors import UsageError
from pcc_common.system import children, files, locks, log
from pcc_sandbox.network import hosts

_OWN = ".pcc-registries"
_MEMO = "registries.json"
_PATIENCE = 30
_VARIABLES = re.compile(r"(?i)(npm_config_(.*registry|cafile|.*config|prefix)|pip_.*|xdg_config.*)")
_PIP_KEYS = ("index-url", "extra-index-url", "cert")
# pip has no command that prints its defaults, and one start of it is slow enough.
_ASK_PIP = """
import runpy, sys
from pip._internal.models.index import PyPI
print(f"default.index-url={PyPI.simple_url!r}\\ndefault.files={PyPI.file_storage_domain!r}")
sys.argv[1:] = ["config", "list"]
runpy.run_module("pip", run_name="__main__")
"""


class Registries(NamedTuple):
    npm: dict[str, str]
    pip: dict[str, str]
    """Only what the user has set: pip in the box knows the defaults."""
    hosts: list[str]

    def for_home(self, home: str) -> tuple[dict[str, bytes], str]:
        """Return the files for the box's home, and the sh that makes its clients read them."""
        own, npm, pip = f"{home}/{_OWN}", dict(self.npm), dict(self.pip)
        variables = {"NPM_CONFIG_GLOBALCONFIG": "npmrc", "PIP_CONFIG_FILE": "pip.conf"}
        contents = {}
        for client, key in ((npm, "cafile"), (pip, "cert")):
            if certificates := _certificates(client.pop(key, "")):
                contents[f"{key}.pem"], client[key] = certificates, f"{own}/{key}.pem"
        for name in ("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"):
            if certificates := _certificates(os.environ.get(name, "")):
                contents[f"{name}.pem"], variables[name] = certificates, f"{name}.pem"
        contents |= {"npmrc": _ini(npm), "pip.conf": b"[global]\n" + _ini(pip)}
        exports = (f"export {k}={shlex.quote(f'{own}/{file}')}\n" for k, file in variables.items())
        return {f"{_OWN}/{name}": data for name, data in contents.items()}, "".join(exports)


def find() -> Registries:
    """Find the user's npm and pip registries.

    Each takes a second to ask, so the answer is kept until their settings change.
    """
    stamp = _stamp()
    with locks.hold("registries"):
        try:
            memo = dict(json.loads(files.read(places.home(_MEMO)) or b"{}"))
            return Registries(*memo[stamp])
        except KeyError:
            pass
        except (ValueError, TypeError):
            memo = {}
        try:
            found = _ask()
        except children.TimedOut:
            log.say("npm or pip does not answer, so the box is not told of your registries.")
            return Registries({}, {}, [])
        # A few, since each project's shell may have a PATH of its own.
        latest = dict(list(memo.items())[-15:]) | {stamp: found}
        files.replace(places.home(_MEMO), json.dumps(latest).encode(), mode=0o600)
        return found


def _stamp() -> str:
    import hashlib

    variables = {name: value for name, value in os.environ.items() if _VARIABLES.fullmatch(name)}
    paths = [*variables.values(), "~/.npmrc", "/etc/npmrc"]
    for program in filter(None, map(shutil.which, ("npm", "node", "python3"))):
        prefix = os.path.dirname(os.path.dirname(program))
        paths += [program, f"{prefix}/etc/npmrc", f"{prefix}/pip.conf"]
    folders = [os.environ.get("XDG_CONFIG_HOME") or "~/.config", "~/Library/Application Support"]
    folders += ["/Library/Application Support", "/etc/xdg"]
    paths += ["/etc/pip.conf", "~/.pip/pip.conf", *(f"{f}/pip/pip.conf" for f in folders)]
    real = map(os.path.expanduser, paths)
    seen = [(path, os.stat(path).st_ctime_ns) for path in real if os.path.isfile(path)]
    return hashlib.sha256(ascii((sorted(variables.items()), seen)).encode()).hexdigest()


def _ask() -> Registries:
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        asked = pool.submit(_npm)
        (pip, allowed), npm = _pip(), asked.result()
    urls = [url for key, url in npm.items() if key != "cafile"] + allowed
    return Registries(npm, pip, list(dict.fromkeys(map(hosts.parse, urls))))


def _npm() -> dict[str, str]:
    # Not --json, which leaves out a registry that has a password.
    said = _output("npm", "config", "list", "--long", "--no-update-notifier", "--logs-max=0")
    found = re.findall(r'(?m)^((?:@[\w.~-]+:)?registry|cafile) = "(.+)" *$', said)
    public = {key: value if key == "cafile" else _public(value) for key, value in found}
    return {key: value for key, value in public.items() if value}


def _pip() -> tuple[dict[str, str], list[str]]:
    """Ask pip for its settings.

    The first Python on PATH may be a virtual environment's, with no pip.
    """
    pythons = filter(None, (shutil.which("python3", path=folder) for folder in os.get_exec_path()))
    answers = (_output(python, "-c", _ASK_PIP) for python in dict.fromkeys(pythons))
    said = dict(re.findall(r"(?m)^([^=\n]+)='(.*)'$", next(filter(None, answers), "")))
    found = {}
    for key in _PIP_KEYS:
        given = (said.get(f"{section}.{key}") for section in (":env:", "install", "global"))
        value = next(filter(None, given), "")
        urls = filter(None, map(_public, value.replace("\\n", " ").split()))
        if value := value if key == "cert" else " ".join(urls):
            found[key] = value
    default = said.get("default.index-url", "")
    urls_used = f"{found.get('index-url', default)} {found.get('extra-index-url', '')}".split()
    if default and any(urlsplit(url).netloc == urlsplit(default).netloc for url in urls_used):
        urls_used.append(f"https://{said['default.files']}")
    return found, urls_used


def _output(*argv: str) -> str:
    """Run a program and return its output.

    It runs outside any project, whose own settings could open the box to a host of its choosing.
    """
    log.command(argv[:2])
    try:
        done = children.run(argv, cwd="/", timeout=_PATIENCE)
    except OSError:
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace")


def _public(url: str) -> str | None:
    """Return URL without its login and query, or None if it is not on the web."""
    with suppress(ValueError, UsageError):
        parts = urlsplit(url)
        if parts.scheme in ("http", "https"):
            public = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
            hosts.parse(public)
            return public
    return None


def _certificates(path: str) -> bytes:
    """Read only the certificates in a file, which may also hold a private key."""
    with suppress(OSError):
        text = files.read(os.path.expanduser(path)) or b""
        block = rb"-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----"
        return b"".join(found + b"\n" for found in re.findall(block, text))
    return b""


def _ini(values: dict[str, str]) -> bytes:
    return os.fsencode("".join(f"{key}={value}\n" for key, value in values.items()))
