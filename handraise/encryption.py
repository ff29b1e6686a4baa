"""Encrypting all that Temporal stores for us, with keys from the environment."""

import base64
import hashlib
import os
import re
from collections.abc import Sequence
from typing import Self

from temporalio.api.common.v1 import Payload
from temporalio.converter import PayloadCodec

from handraise.core.errors import ConfigError

SETTING = "HANDRAISE_ENCRYPTION_KEYS"
PLAIN = "plain"
"""In first place: read with the keys that follow, and write in the clear."""

_ENCODING = b"binary/encrypted"
_KEY_ID = "encryption-key-id"
_NONCE = 12


def key_of(payload: Payload) -> str | None:
    """The id of the key that a payload is encrypted with, if it is."""
    if payload.metadata.get("encoding") != _ENCODING:
        return None
    return payload.metadata.get(_KEY_ID, b"").decode(errors="replace")


def missing_key(id: str) -> ConfigError:
    return ConfigError(
        f"Temporal holds data that is encrypted with the key whose id is {id[:16]}, and {SETTING} lacks that key. "
        "Add it there and start again. Nothing is lost meanwhile."
    )


class Keyring(PayloadCodec):
    """AES-256-GCM. The first key encrypts and each decrypts. What came in the clear is read as it is."""

    def __init__(self, keys: Sequence[bytes], *, encrypts: bool = True) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM

        self._ciphers = {hashlib.sha256(key).hexdigest()[:8]: AESGCM(key) for key in keys}
        self.ids = list(self._ciphers)
        self.current = self.ids[0] if encrypts else None

    @classmethod
    def from_environment(cls) -> Self | None:
        entries = re.findall(r"[^\s,]+", os.environ.get(SETTING, ""))
        plain = entries[:1] == [PLAIN]
        keys = [_key(entry, place) for place, entry in enumerate(entries, 1) if place > plain]
        return cls(keys, encrypts=not plain) if keys else None

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return list(payloads) if self.current is None else [self._sealed(one, self.current) for one in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [one if (id := key_of(one)) is None else self._opened(one, id) for one in payloads]

    def _sealed(self, payload: Payload, id: str) -> Payload:
        nonce = os.urandom(_NONCE)
        data = nonce + self._ciphers[id].encrypt(nonce, payload.SerializeToString(), None)
        return Payload(metadata={"encoding": _ENCODING, _KEY_ID: id.encode()}, data=data)

    def _opened(self, payload: Payload, id: str) -> Payload:
        from cryptography.exceptions import InvalidTag

        if id not in self._ciphers:
            raise missing_key(id)
        try:
            return Payload.FromString(self._ciphers[id].decrypt(payload.data[:_NONCE], payload.data[_NONCE:], None))
        except (InvalidTag, ValueError):
            raise ConfigError(f"A payload under the key whose id is {id} is damaged or was altered.") from None


def _key(text: str, place: int) -> bytes:
    if not re.fullmatch(r"[A-Za-z0-9+/_-]{43}=?", text):
        raise ConfigError(
            f"Entry {place} of {SETTING} is not 32 bytes in base64. `openssl rand -base64 32` makes a key."
        )
    return base64.urlsafe_b64decode(text.rstrip("=") + "=")
