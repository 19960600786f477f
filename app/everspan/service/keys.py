"""API keys. Only a digest is stored, so a key is seen once: when it is made.

A revoked key stays on record, so that revoking the last one does not open the service.
"""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Engine, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from everspan.errors import AlreadyExists, InvalidOptions, NotFound
from everspan.store.tables import api_keys

CACHE_SECONDS = 0.5
"""How long a running service may take to notice that a key was revoked."""


@dataclass(frozen=True)
class ApiKey:
    name: str
    digest: bytes
    read_only: bool
    created_at: datetime
    revoked_at: datetime | None


def create_key(engine: Engine, name: str, *, read_only: bool = False) -> str:
    """Store a new key and return its secret. It may take the name of a revoked one."""
    if not re.fullmatch(r"[\w.@-]{1,64}", name):
        raise InvalidOptions("A key's name is 1 to 64 letters, digits, or any of . _ - @")
    secret = f"esk_{secrets.token_urlsafe(32)}"
    revoked = delete(api_keys).where(api_keys.c.name == name, api_keys.c.revoked_at.is_not(None))
    new = insert(api_keys).values(name=name, digest=digest(secret), read_only=read_only)
    with engine.begin() as connection:
        connection.execute(revoked)
        if not connection.scalar(new.on_conflict_do_nothing().returning(api_keys.c.name)):
            raise AlreadyExists(f"There is a key named {name!r} already.")
    return secret


def revoke_key(engine: Engine, name: str) -> None:
    when = func.coalesce(api_keys.c.revoked_at, func.now())
    revoke = update(api_keys).where(api_keys.c.name == name).values(revoked_at=when)
    with engine.begin() as connection:
        if not connection.execute(revoke).rowcount:
            raise NotFound(f"There is no key named {name!r}.")


def forget_keys(engine: Engine) -> None:
    with engine.begin() as connection:
        connection.execute(delete(api_keys))


def list_keys(engine: Engine) -> list[ApiKey]:
    with engine.connect() as connection:
        rows = connection.execute(select(api_keys).order_by(api_keys.c.name))
        return [ApiKey(**row) for row in rows.mappings()]


def digest(secret: str) -> bytes:
    # A secret is 256 random bits, which a salt or a slow hash would make no harder to guess.
    return hashlib.sha256(secret.encode()).digest()
