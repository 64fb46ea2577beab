"""What a task is trusted with: its agent's credential, and whatever else was asked for by name."""

import base64
import binascii
import json
import os
import re
import shlex
import shutil
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from pcc_common.agents.headless import Cloud
from pcc_common.errors import UsageError
from pcc_common.system import children, files
from pcc_common.vcs import git
from pcc_task import agents
from pcc_task.state.spec import Spec

OWN = ".pcc-task"
"""Our folder in the box's home. The scripts have the same name in sh."""

_GITHUB_HELPER = '!f() { echo username=x-access-token; echo "password=$GH_TOKEN"; }; f'
_SSH = (
    'export GIT_SSH_COMMAND="${GIT_SSH_COMMAND:-ssh}"\''
    f' -i "$HOME/{OWN}/ssh-key" -o IdentitiesOnly=yes -o BatchMode=yes'
    f' -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile="$HOME/{OWN}/known-hosts"\'\n'
)


class Grant(NamedTuple):
    variables: dict[str, str]
    files: dict[str, str]
    """By path in the box's home."""
    secrets: dict[str, str]
    """Each one's name, by its value."""
    hosts: list[str]
    base_url: str | None
    expanded: dict[str, str]
    """Variables whose values the box's shell expands."""

    def environment(self) -> str:
        lines = (f"export {name}={shlex.quote(value)}\n" for name, value in self.variables.items())
        expanded = (f'export {name}="{value}"\n' for name, value in self.expanded.items())
        return "".join((*lines, *expanded)) + (_SSH if f"{OWN}/ssh-key" in self.files else "")


def gather(spec: Spec) -> Grant:
    """Read it all from this process's environment and files, or say what is missing."""
    agent, access = agents.named(spec.agent), spec.access
    cloud = _cloud_of(agent)
    url_variable = cloud.base_url if cloud else agent.BASE_URL
    base_url = os.environ.get(url_variable or "") or None
    usual_hosts = cloud.hosts if cloud else (agent.HOST,)
    hosts = [host for host in ((_host(base_url),) if base_url else usual_hosts) if host]
    variables = {**agent.VARIABLES, **dict(spec.variables)}
    grant = Grant(variables, {}, {}, hosts, base_url, {})
    if name := getattr(agent, "TEMP_VARIABLE", None):
        grant.expanded[name] = "${TMPDIR:-/tmp}"
    git_settings = {"user.name": access.git_user, "user.email": access.git_email}

    def give(name: str, value: str) -> None:
        grant.variables[name] = value
        grant.secrets.setdefault(value, name)

    if cloud:
        _sign_in_to(cloud, grant)
    elif agent.CREDENTIALS:
        advice = getattr(agent, "SIGN_IN_ADVICE", "")
        name = _first_set(*agent.CREDENTIALS, needed_by=spec.agent, advice=advice)
        give(agent.CREDENTIALS[name], os.environ[name].strip())
    if url_variable and base_url:
        grant.variables[url_variable] = base_url
        if found := re.match(r"\w+://[^/:@]*:([^/]+)@", base_url):
            for password in (found[1], unquote(found[1])):
                grant.secrets.setdefault(password, f"the password in {url_variable}")
    for name in access.secrets:
        give(name, os.environ[_first_set(name, needed_by=f"--secret {name}")])
    if access.ssh_key:
        grant.files[f"{OWN}/ssh-key"] = key = _ssh_key(access.ssh_key)
        grant.secrets[key] = "the SSH key"
    if registry := access.npm_registry:
        give("NPM_TOKEN", token := _npm_token(registry))
        grant.files[".npmrc"] = f"registry={registry}\n{_npm_key(registry)}={token}\n"
        hosts.append(_host(registry))
    if access.github:
        give("GH_TOKEN", _github_token())
        git_settings["credential.https://github.com.helper"] = _GITHUB_HELPER
        if not access.ssh_key:
            git_settings["url.https://github.com/.insteadOf"] = "git@github.com:"
    grant.files[".config/git/config"] = _git_config(git_settings)
    return grant


def _cloud_of(agent: agents.Agent) -> Cloud | None:
    """Return the cloud that this environment tells the agent to use, if any."""
    clouds: list[Cloud] = agent.clouds(os.environ) if hasattr(agent, "clouds") else []
    return next((cloud for cloud in clouds if _is_on(cloud.switch)), None)


def _is_on(name: str) -> bool:
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no", "off")


def _sign_in_to(cloud: Cloud, grant: Grant) -> None:
    complete = next((names for names in cloud.credentials if all(map(_is_on, names))), None)
    if not complete:
        wanted = ", or ".join(" and ".join(names) for names in cloud.credentials)
        problem = f"with {cloud.switch}, a box needs {wanted}. Your own sign-in does not go along."
        raise UsageError(f"{problem} Export them, then try again.", code="credential")
    for name in filter(_is_on, (cloud.switch, *cloud.settings, *complete)):
        value = os.environ[name].strip()
        if name in cloud.key_files:
            value = grant.files[f"{OWN}/{name}"] = _key_file(name, value)
            grant.expanded[name] = f"$HOME/{OWN}/{name}"
            fields = re.findall(r'"(?:private_key|refresh_token|client_secret)": *(".*?")', value)
            grant.secrets.update({json.loads(field): name for field in fields})
        else:
            grant.variables[name] = value
        if name in complete:
            grant.secrets.setdefault(value, name)


def _key_file(name: str, path: str) -> str:
    if not os.path.isabs(path) or not os.path.isfile(path):
        raise UsageError(f"{name} must be the absolute path of a key file.", code="credential")
    return files.decode(files.read(path) or b"", path)


def identity(checkout: str, user: str | None, email: str | None) -> tuple[str, str]:
    """Return the name and address to commit under: the flags, else git's, else a stand-in."""
    known = git.ask(checkout, "-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT")
    found = re.match(r"(.*) <(.*)>", known or "pcc <pcc@localhost>")
    assert found
    for flag, value in (("--git-user", user), ("--git-email", email)):
        if value is not None and (not value.strip() or re.search(r"[<>\n\r]", value)):
            raise UsageError(f"{flag} must be one line of text, with no < or >.")
    return user or found[1], email or found[2]


def checked_names(names: tuple[str, ...]) -> tuple[str, ...]:
    for name in names:
        # What was typed may be the secret itself, so it is not repeated.
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise UsageError("--secret takes a variable's name. Export the value under that name.")
        if name in ("HOME", "PATH"):
            raise UsageError(f"the box has a {name} of its own. Leave out --secret {name}.")
    return names


def npm_registry(chosen: str | None) -> str:
    """Return the registry's URL. npm is asked outside the checkout, whose .npmrc is untrusted."""
    if not chosen and shutil.which("npm"):
        asked = children.run(["npm", "config", "get", "registry"], cwd="/")
        chosen = asked.stdout.decode(errors="replace").strip()
    if not chosen:
        raise UsageError("npm is not here to say which registry it uses. Give --npm-registry.")
    if not re.fullmatch(r"https?://[^\s/@]+(/\S*)?", chosen):
        raise UsageError("the npm registry must be a URL with no password. Give --npm-registry.")
    return chosen.rstrip("/") + "/"


def _first_set(*names: str, needed_by: str, advice: str = "") -> str:
    if found := next((name for name in names if os.environ.get(name, "").strip()), None):
        return found
    wanted = " or ".join(names)
    problem = f"{needed_by} needs {wanted}. Export it, then try again. {advice}"
    raise UsageError(problem.rstrip(), code="credential")


def _host(url: str) -> str:
    """Return a URL's host with its port, and without any password or path."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return parts.netloc.rpartition("@")[2]


def _ssh_key(path: str) -> str:
    def refuse(problem: str) -> UsageError:
        return UsageError(f"{path} {problem}", code="credential")

    data = files.read(path) if os.path.isfile(path) else None
    if data is None:
        raise refuse("is not a file. Give --ssh-key a private key.")
    # ssh rejects a key with CRLF, or without its last newline.
    key = files.decode(data, path).replace("\r\n", "\n").strip() + "\n"
    found = re.match(r"-----BEGIN ([A-Z ]*)PRIVATE KEY-----\n(.*)\n-----END ", key, re.DOTALL)
    if not found:
        raise refuse("is not a private key in OpenSSH or PEM form. Give the one without .pub.")
    locked = "ENCRYPTED" in found[1] or "Proc-Type: 4,ENCRYPTED" in found[2]
    if found[1] == "OPENSSH ":
        try:
            locked = not base64.b64decode(found[2]).startswith(b"openssh-key-v1\0\0\0\0\4none")
        except binascii.Error:
            raise refuse("is damaged. Give another key.") from None
    if locked:
        raise refuse(
            "has a passphrase, and nobody is in the box to type it. "
            "Make a deploy key without one: ssh-keygen -t ed25519 -N '' -f FILE"
        )
    return key


def _npm_key(registry: str) -> str:
    return f"{registry.partition(':')[2]}:_authToken"


def _npm_token(registry: str) -> str:
    if token := os.environ.get("NPM_TOKEN", "").strip():
        return token
    path = os.environ.get("NPM_CONFIG_USERCONFIG") or os.path.expanduser("~/.npmrc")
    for line in files.decode(files.read(path) or b"", path).splitlines():
        name, _, value = line.partition("=")
        token = os.path.expandvars(value.strip().strip("\"'"))
        if name.strip() == _npm_key(registry) and token and "${" not in token:
            return token
    raise UsageError(
        f"there is no npm token for {registry}. Export NPM_TOKEN, or run `npm login`.",
        code="credential",
    )


def _github_token() -> str:
    names = ("GH_TOKEN", "GITHUB_TOKEN")
    if not any(map(os.environ.get, names)) and shutil.which("gh"):
        asked = children.run(["gh", "auth", "token", "--hostname", "github.com"])
        if not asked.returncode and asked.stdout.strip():
            return asked.stdout.decode().strip()
    return os.environ[_first_set(*names, needed_by="--github-token")].strip()


def _git_config(settings: dict[str, str]) -> str:
    lines = []
    for key, value in settings.items():
        path, _, name = key.rpartition(".")
        section, _, subsection = path.partition(".")
        lines.append(f'[{section} "{subsection}"]' if subsection else f"[{section}]")
        lines.append(f"{name} = {json.dumps(value.expandtabs(1), ensure_ascii=False)}")
    return "\n".join(lines) + "\n"
