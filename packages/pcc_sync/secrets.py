"""Which files look like secrets. Only the name is judged, so that no file need be read."""

import re

_SECRET = re.compile(
    r"""(?:
        \.env(?:[._-].*)? | .*\.env | \.envrc | \.dev\.vars
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials | \.vault-token
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^.]*)? | kubeconfig
      | .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)
      | \.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
      | (?:service[-_]?account|client_secret).*\.json
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_HARMLESS = (".example", ".sample", ".template", ".dist", ".defaults", ".pub")
_PRIVATE_FOLDERS = re.compile(r"(?:^|/)\.(?:ssh/|aws/|gnupg/|kube/config$|docker/config\.json$)")


def looks_secret(name: str) -> bool:
    if name.endswith(_HARMLESS):
        return False
    return bool(_SECRET.fullmatch(name.rpartition("/")[2]) or _PRIVATE_FOLDERS.search(name))
