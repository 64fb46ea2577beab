"""What the SDK's OAuth routes store. A token stands for the key that its sign-in was made with."""

import secrets
import time
from typing import NamedTuple

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken

from pcc_common.state.store import Store
from pcc_common.system import urls
from pcc_mcp.remote import keys

SCOPE = "sandbox"
CONSENT_PATH = "/consent"
ACCESS_SECONDS, REFRESH_SECONDS, CONSENT_SECONDS = 3600, 30 * 86400, 600

_ACCESS, _REFRESH, _SPENT = "access", "refresh", "spent"
_MOST_WAITING = 10_000
_UNUSED_CLIENT_KEPT = 86400


class Asked(NamedTuple):
    """A sign-in that is waiting for the person."""

    client: Client
    params: AuthorizationParams
    expires_at: float


class _Token(NamedTuple):
    kind: str
    sign_in: str
    key: str
    client: str


class Authority(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    def __init__(self, db: Store, origin: str) -> None:
        self.db = db
        self.origin = origin
        self.asked: dict[str, Asked] = {}
        self.codes: dict[str, AuthorizationCode] = {}

    def key_behind(self, bearer: str) -> keys.Key | None:
        """The valid key that BEARER is, or stands for."""
        if (token := self._token(bearer)) and token.kind == _ACCESS:
            return keys.valid(self.db, token.key)
        return keys.valid(self.db, keys.digest(bearer))

    async def get_client(self, client_id: str) -> Client | None:
        query = "SELECT metadata FROM remote_clients WHERE id = ?"
        row = self.db.execute(query, [client_id]).fetchone()
        return Client.model_validate_json(row[0]) if row else None

    async def register_client(self, client_info: Client) -> None:
        for uri in client_info.redirect_uris or ():
            is_clear = uri.scheme == "http" and not urls.is_loopback(uri.host)
            if is_clear or uri.scheme in ("javascript", "data", "file", "vbscript", "blob"):
                raise RegistrationError("invalid_redirect_uri", "Use https, or http on loopback.")
        # Anyone can register, so a secret would prove nothing. PKCE binds a code to its client.
        client_info.token_endpoint_auth_method = "none"
        client_info.client_secret = client_info.client_secret_expires_at = None
        row = {"id": client_info.client_id, "metadata": client_info.model_dump_json()}
        self.db.insert("remote_clients", row | {"created_at": time.time()})

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        if params.resource and not self._is_ours(params.resource):
            raise AuthorizeError("invalid_target", f"This server is {self.origin}/mcp.")
        if len(self.asked) >= _MOST_WAITING:
            raise AuthorizeError("temporarily_unavailable", "Too many sign-ins are waiting.")
        ticket = secrets.token_urlsafe(32)
        self.asked[ticket] = Asked(client, params, time.time() + CONSENT_SECONDS)
        return f"{self.origin}{CONSENT_PATH}?ticket={ticket}"

    def grant(self, asked: Asked, key: keys.Key) -> str:
        """Issue the code for a sign-in that the person has allowed."""
        code = AuthorizationCode(
            code=secrets.token_urlsafe(32),
            scopes=[SCOPE],
            expires_at=time.time() + CONSENT_SECONDS,
            client_id=asked.client.client_id,
            subject=key.id,
            **asked.params.model_dump(exclude={"state", "scopes"}),
        )
        self.codes[code.code] = code
        return code.code

    async def load_authorization_code(
        self, client: Client, authorization_code: str
    ) -> AuthorizationCode | None:
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(
        self, client: Client, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self._issue(secrets.token_hex(16), authorization_code.subject or "", client)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        if not (token := self._token(refresh_token)) or token.kind == _ACCESS:
            return None
        return RefreshToken(token=refresh_token, client_id=token.client, scopes=[SCOPE])

    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        with self.db.transaction():
            token = self._token(refresh_token.token)
            if token and token.kind == _REFRESH and keys.valid(self.db, token.key):
                self.db.update("remote_tokens", keys.digest(refresh_token.token), {"kind": _SPENT})
                return self._issue(token.sign_in, token.key, client)
        # If it was used before, two parties hold it, and either may be the thief.
        await self.revoke_token(refresh_token)
        raise TokenError("invalid_grant", "That token was used or revoked. Sign in again.")

    async def load_access_token(self, token: str) -> AccessToken | None:
        if not (found := self._token(token)) or found.kind != _ACCESS:
            return None
        return AccessToken(token=token, client_id=found.client, scopes=[SCOPE])

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        if found := self._token(token.token):
            self.db.execute("DELETE FROM remote_tokens WHERE sign_in = ?", [found.sign_in])

    def prune(self) -> None:
        now = time.time()
        self.asked = {name: it for name, it in self.asked.items() if it.expires_at > now}
        self.codes = {name: it for name, it in self.codes.items() if it.expires_at > now}
        self.db.execute("DELETE FROM remote_tokens WHERE expires_at < ?", [now])
        self.db.execute(
            "DELETE FROM remote_clients"
            " WHERE created_at < ? AND id NOT IN (SELECT client FROM remote_tokens)",
            [now - _UNUSED_CLIENT_KEPT],
        )

    def _is_ours(self, resource: str) -> bool:
        return resource.rstrip("/").removesuffix("/mcp") == self.origin

    def _token(self, secret: str) -> _Token | None:
        query = (
            "SELECT kind, sign_in, key, client FROM remote_tokens WHERE id = ? AND expires_at > ?"
        )
        row = self.db.execute(query, [keys.digest(secret), time.time()]).fetchone()
        return _Token(*row) if row else None

    def _issue(self, sign_in: str, key_id: str, client: Client) -> OAuthToken:
        made = {}
        for kind, seconds in ((_ACCESS, ACCESS_SECONDS), (_REFRESH, REFRESH_SECONDS)):
            made[kind] = keys.new_secret(f"pcc_{kind}")
            row = _Token(kind, sign_in, key_id, client.client_id)._asdict()
            more = {"id": keys.digest(made[kind]), "expires_at": time.time() + seconds}
            self.db.insert("remote_tokens", row | more)
        return OAuthToken(
            access_token=made[_ACCESS],
            refresh_token=made[_REFRESH],
            expires_in=ACCESS_SECONDS,
            scope=SCOPE,
        )
