"""Which files look like secrets. Only the name is judged, so that no file need be read."""

import re

# Not compiled here: that takes milliseconds, and a clean checkout has no name to judge.
_SECRET = r"""(?isx:
        \.env(?:[._-].*)? | .*\.env | \.envrc | \.dev\.vars
      | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials | \.vault-token
      | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^.]*)? | kubeconfig
      | .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)
      | \.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt))?
      | (?:service[-_]?account|client_secret).*\.json
    )"""
_HARMLESS = (".example", ".sample", ".template", ".dist", ".defaults", ".pub")
_PRIVATE_FOLDERS = r"(?:^|/)\.(?:ssh/|aws/|gnupg/|kube/config$|docker/config\.json$)"


def looks_secret(name: str) -> bool:
    if name.endswith(_HARMLESS):
        return False
    return bool(re.fullmatch(_SECRET, name.rpartition("/")[2]) or re.search(_PRIVATE_FOLDERS, name))
